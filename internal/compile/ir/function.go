package ir

// This file is about the kernels that are pure functions: those of the library, and the combiners of reductions.

// IsFunction reports whether k is valid, takes only scalars, has no memory or effect, and cannot fault.
func (k *Kernel) IsFunction() bool {
	return k.IsCombiner() && len(k.Passed()) == len(k.Params) && !k.CanFault()
}

// IsCombiner is like IsFunction, but allows local arrays, tables, and the checks of bounds and shifts.
func (k *Kernel) IsCombiner() bool {
	if k.Rank > 0 || k.Threaded {
		return false
	}
	for _, p := range k.Params {
		isNumber := p.Role == Scalar && !p.IsAggregate()
		if !isNumber && p.Role != Local && p.Role != Table {
			return false
		}
	}
	if k.Verify() != nil {
		return false
	}
	for v := range k.Instrs() {
		if v.HasEffect() && !combinersMayHave(v.Op) {
			return false
		}
	}
	return true
}

// combinersMayHave reports whether a combiner may have an operation that has an effect.
func combinersMayHave(op Op) bool {
	switch op {
	case Jump, Branch, Return, Store, Clear, CheckIndex, CheckSlice, CheckShift:
		return true
	}
	return false
}

// Signature returns the types of a function's parameters and results.
func (k *Kernel) Signature() (in, out []Type) {
	for _, p := range k.Passed() {
		in = append(in, p.Type)
	}
	for _, b := range k.Blocks {
		if end := b.Terminator(); end.Op == Return {
			return in, typesOf(end.Args)
		}
	}
	return in, nil
}

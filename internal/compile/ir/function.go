package ir

// This file is about the kernels that are pure functions: those of the library, and the combiners of reductions.

// IsFunction reports whether k is valid, takes only scalars, has no effect and cannot fault.
func (k *Kernel) IsFunction() bool {
	if k.Rank > 0 || k.Threaded {
		return false
	}
	for _, p := range k.Params {
		if p.Role != Scalar || p.IsAggregate() {
			return false
		}
	}
	if k.Verify() != nil || k.CanFault() {
		return false
	}
	for v := range k.Instrs() {
		if v.HasEffect() && !v.Op.IsTerminator() {
			return false
		}
	}
	return true
}

// Signature returns the types of a function's parameters and results.
func (k *Kernel) Signature() (in, out []Type) {
	for _, p := range k.Params {
		in = append(in, p.Type)
	}
	for _, b := range k.Blocks {
		if end := b.Terminator(); end.Op == Return {
			return in, typesOf(end.Args)
		}
	}
	return in, nil
}

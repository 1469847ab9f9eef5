package ir

import "slices"

// Access says what a kernel may do to the memory behind a parameter.
type Access uint8

// The kinds of access, which combine as a set.
const (
	Reads Access = 1 << iota
	Writes
)

// Accesses returns the access to each parameter. A reduction always writes its
// target and never reads it.
func (k *Kernel) Accesses() []Access {
	accesses := make([]Access, len(k.Params))
	for i, p := range k.Params {
		if p.Role == Reduction {
			accesses[i] = Writes
		}
	}
	for v := range k.Instrs() {
		switch v.Op {
		case Load:
			accesses[v.Param] |= Reads
		case Store, Clear:
			accesses[v.Param] |= Writes
		case Atomic:
			accesses[v.Param] |= Reads | Writes
		}
	}
	return accesses
}

// Count returns the number of instructions with the given operation.
func (k *Kernel) Count(op Op) (n int) {
	for v := range k.Instrs() {
		if v.Op == op {
			n++
		}
	}
	return n
}

// CanFault reports whether the kernel has a check or a panic.
func (k *Kernel) CanFault() bool {
	for v := range k.Instrs() {
		if v.Op.IsCheck() || v.Op == Panic {
			return true
		}
	}
	return false
}

// HasLoops reports whether an instruction can run twice for one index.
func (k *Kernel) HasLoops() bool {
	for _, b := range k.Blocks {
		for _, t := range b.Terminator().Targets {
			if t.ID <= b.ID {
				return true
			}
		}
	}
	return false
}

// MayAlias reports whether two parameters can share memory.
func (k *Kernel) MayAlias(p, q int) bool {
	return p == q || !k.disjoint && k.Params[p].Role == Array && k.Params[q].Role == Array
}

// Constant reports, for each parameter, whether its memory stays the same while the kernel runs.
func (k *Kernel) Constant() []bool {
	constant := slices.Repeat([]bool{true}, len(k.Params))
	for p, access := range k.Accesses() {
		for q := 0; q < len(constant) && access&Writes != 0; q++ {
			constant[q] = constant[q] && !k.MayAlias(p, q)
		}
	}
	return constant
}

// ReducesInPlace reports whether the target of a reduction can lie in one of the kernel's arrays.
func (k *Kernel) ReducesInPlace() bool {
	return !k.disjoint && slices.ContainsFunc(k.Params, func(p Param) bool { return p.Role == Reduction })
}

// Synchronises reports whether the threads of a block ever wait for each other.
func (k *Kernel) Synchronises() bool { return k.Count(Barrier) > 0 || k.UsesWarps() }

// UsesWarps reports whether the kernel shuffles or votes.
func (k *Kernel) UsesWarps() bool { return k.Count(Shuffle)+k.Count(Ballot) > 0 }

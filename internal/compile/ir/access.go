package ir

import (
	"iter"
	"slices"
)

// Access says what a kernel may do to the memory behind a parameter.
type Access uint8

// The kinds of access, which combine as a set.
const (
	Reads Access = 1 << iota
	Writes
)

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
	return p == q || !k.Disjoint && k.Params[p].Role == Array && k.Params[q].Role == Array
}

// ReducesInPlace reports whether the target of a reduction can lie in one of the kernel's arrays.
func (k *Kernel) ReducesInPlace() bool {
	return !k.Disjoint && slices.ContainsFunc(k.Params, func(p Param) bool { return p.Role == Reduction })
}

// Synchronises reports whether the threads of a block ever wait for each other.
func (k *Kernel) Synchronises() bool { return k.Count(Barrier) > 0 || k.UsesWarps() }

// UsesWarps reports whether the kernel shuffles or votes.
func (k *Kernel) UsesWarps() bool { return k.Count(Shuffle)+k.Count(Ballot) > 0 }

// Accessed returns the type of the scalar that a Load, Store or Atomic accesses.
func (v *Value) Accessed() Type {
	if v.Op == Store {
		return v.Args[len(v.Args)-1].Type
	}
	return v.Type
}

// SplitOffset writes an integer value as base + offset.
func (v *Value) SplitOffset() (base *Value, offset uint64) {
	if v.Op == Add && v.Args[1].Op == Const {
		return v.Args[0], v.Args[1].Imm
	}
	return v, 0
}

// Body returns the block's instructions without its terminator.
func (b *Block) Body() []*Value { return b.Instrs[:len(b.Instrs)-1] }

// Values yields the block's parameters, and then its instructions.
func (b *Block) Values() iter.Seq[*Value] { return slices.Values(slices.Concat(b.Params, b.Instrs)) }

// Stored returns the value that a Store writes.
func (v *Value) Stored() *Value { return v.Args[len(v.Args)-1] }

// ComparesIntegers reports whether v is a comparison of two integers.
func (v *Value) ComparesIntegers() bool { return v.Op.IsComparison() && v.Args[0].Type.IsInt() }

// Incoming returns, for each block parameter, the values that jumps pass to it.
func (k *Kernel) Incoming() map[*Value][]*Value {
	incoming := map[*Value][]*Value{}
	for _, b := range k.Blocks {
		jump := b.Terminator()
		if jump.Op != Jump {
			continue
		}
		for i, phi := range jump.Targets[0].Params {
			incoming[phi] = append(incoming[phi], jump.Args[i])
		}
	}
	return incoming
}

package analysis

// This file recognises a kernel that only copies arrays, so that the optimiser can treat it as copies.
//
//	func shift(i kernel.Index, older, old, now []float32) { older[i], old[i] = old[i], now[i] }
//
// is a copy of old to older, and then one of now to old.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Move copies the elements of one parameter to another.
type Move struct{ Dst, Src int }

// Moves returns the copies that, made one after another, are all that the kernel
// does wherever its indices are within their arrays. If there are none such, it returns nil.
func Moves(k *ir.Kernel) []Move {
	if len(k.Blocks) > 1 || k.Rank == 0 || k.HasReductions() {
		return nil
	}
	f := moveFinder{kernel: k, patterns: Patterns(k), accesses: Accesses(k)}
	for v := range k.Instrs() {
		if !f.accept(v) {
			return nil
		}
	}
	return orderMoves(f.moves)
}

// A moveFinder goes through the instructions of a kernel of one block.
type moveFinder struct {
	kernel   *ir.Kernel
	patterns []Pattern   // by parameter
	accesses []ir.Access // by parameter
	moves    []Move      // those that the stores so far belong to
}

// accept reports whether v can be part of a kernel that only copies, and notes its move if it is a store.
func (f *moveFinder) accept(v *ir.Value) bool {
	switch v.Op {
	case ir.Const, ir.Index, ir.Extent, ir.Return:
		return true
	case ir.CheckIndex:
		return f.checksOwnIndex(v)
	case ir.Load:
		// Every move must read what its source held before the kernel.
		return f.patterns[v.Param]&Element != 0 && !f.isDestination(v.Param)
	case ir.Store:
		return f.acceptStore(v)
	}
	return false
}

// checksOwnIndex reports whether a check says only that one of the kernel's indices is within an array that it accesses.
func (f *moveFinder) checksOwnIndex(check *ir.Value) bool {
	index, limit := check.Args[0], check.Args[1]
	if index.Op != ir.Index || limit.Op != ir.Extent {
		return false
	}
	return index.Imm == limit.Imm && f.accesses[limit.Param] != 0
}

func (f *moveFinder) acceptStore(store *ir.Value) bool {
	load := store.Stored()
	if load.Op != ir.Load {
		return false
	}
	move := Move{Dst: store.Param, Src: load.Param}
	sameLocation := slices.Equal(load.Args, store.Args[:len(store.Args)-1])
	sameSize := f.kernel.Params[move.Dst].Size() == f.kernel.Params[move.Src].Size()
	if !sameLocation || !sameSize || f.patterns[move.Dst]&Overwritten == 0 {
		return false
	}
	if f.isDestination(move.Dst) {
		// An aggregate has a store for each field, and all must have the same source.
		return slices.Contains(f.moves, move)
	}
	f.moves = append(f.moves, move)
	return true
}

func (f *moveFinder) isDestination(param int) bool {
	return slices.ContainsFunc(f.moves, func(m Move) bool { return m.Dst == param })
}

// orderMoves orders moves so that none reads what an earlier one wrote. It returns nil if they form a cycle, as a swap does.
func orderMoves(pending []Move) (ordered []Move) {
	canGoNext := func(m Move) bool {
		return !slices.ContainsFunc(pending, func(other Move) bool { return other.Src == m.Dst })
	}
	for len(pending) > 0 {
		next := slices.IndexFunc(pending, canGoNext)
		if next < 0 {
			return nil
		}
		ordered = append(ordered, pending[next])
		pending = slices.Delete(pending, next, next+1)
	}
	return ordered
}

package analysis

// This file finds out how a kernel's accesses relate to its indices.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Pattern is a set of facts about all the accesses to an array.
type Pattern uint8

// The facts. Each implies those before it.
const (
	// Own accesses start with the kernel's indices, so no two indices share memory.
	Own Pattern = 1 << iota
	// Element accesses are plain loads and stores of the one element at the kernel's indices.
	Element
	// Total accesses store all of that element on every path that returns.
	Total
)

// maxTotalBytes bounds the elements that are searched for Total, which goes byte by byte.
const maxTotalBytes = 256

// Patterns returns the pattern of each parameter.
func Patterns(k *ir.Kernel) []Pattern {
	patterns := make([]Pattern, len(k.Params))
	for i, p := range k.Params {
		if p.Role == ir.Array && p.Rank >= k.Rank && !k.Threaded {
			if patterns[i] = Own; p.Rank == k.Rank {
				patterns[i] |= Element
			}
		}
	}
	for v := range k.Instrs() {
		switch {
		case v.Op < ir.Address || v.Op > ir.Atomic || patterns[v.Param] == 0:
		case !atOwnIndex(k, v):
			patterns[v.Param] = 0
		case v.Op != ir.Load && v.Op != ir.Store:
			patterns[v.Param] = Own
		}
	}
	for i, p := range k.Params {
		total := patterns[i]&Element != 0 && p.Size() <= maxTotalBytes && p.Size() > 0
		for at := 0; total && at < p.Size(); at += max(1, p.Type.Size()) {
			total = alwaysStores(k, i, uint64(at))
		}
		if total {
			patterns[i] |= Total
		}
	}
	return patterns
}

func atOwnIndex(k *ir.Kernel, v *ir.Value) bool {
	for dim, index := range v.Args[:k.Rank] {
		if index.Op != ir.Index || index.Imm != uint64(dim) {
			return false
		}
	}
	return true
}

// alwaysStores reports whether no path returns without storing a byte of an element.
func alwaysStores(k *ir.Kernel, param int, at uint64) bool {
	stores := func(v *ir.Value) bool {
		if v.Op != ir.Store || v.Param != param {
			return false
		}
		offset := v.Args[k.Rank]
		return k.Params[param].Type != ir.Void || offset.Op == ir.Const && at-offset.Imm < uint64(v.Accessed().Size())
	}
	seen := make([]bool, len(k.Blocks))
	var escapes func(*ir.Block) bool
	escapes = func(b *ir.Block) bool {
		if seen[b.ID] || slices.ContainsFunc(b.Instrs, stores) {
			return false
		}
		seen[b.ID] = true
		return b.Terminator().Op == ir.Return || slices.ContainsFunc(b.Terminator().Targets, escapes)
	}
	return !escapes(k.Blocks[0])
}

// A Move copies the elements of one parameter to another.
type Move struct{ Dst, Src int }

// Moves returns the copies that, made one after another, are all that the kernel
// does wherever its indices are within their arrays. If there are none such, it returns nil.
func Moves(k *ir.Kernel) (moves []Move) {
	if len(k.Blocks) > 1 || k.Rank == 0 {
		return nil
	}
	patterns, accesses, stored := Patterns(k), Accesses(k), make([]bool, len(k.Params))
	for v := range k.Instrs() {
		ok := true
		switch v.Op {
		case ir.Const, ir.Index, ir.Extent, ir.Return:
		case ir.CheckIndex:
			index, limit := v.Args[0], v.Args[1]
			ok = index.Op == ir.Index && limit.Op == ir.Extent && index.Imm == limit.Imm && accesses[limit.Param] != 0
		case ir.Load:
			ok = patterns[v.Param]&Element != 0 && !stored[v.Param]
		case ir.Store:
			load := v.Args[len(v.Args)-1]
			move := Move{v.Param, load.Param}
			ok = load.Op == ir.Load && patterns[v.Param]&Total != 0 && slices.Equal(load.Args, v.Args[:len(v.Args)-1]) &&
				k.Params[move.Dst].Size() == k.Params[move.Src].Size() && stored[move.Dst] == slices.Contains(moves, move)
			if !stored[move.Dst] {
				stored[move.Dst], moves = true, append(moves, move)
			}
		default:
			ok = false
		}
		if !ok {
			return nil
		}
	}
	if slices.ContainsFunc(k.Params, func(p ir.Param) bool { return p.Role == ir.Reduction }) {
		return nil
	}
	return readFirst(moves)
}

// readFirst orders moves so that none reads what an earlier one wrote, or returns nil.
func readFirst(moves []Move) (ordered []Move) {
	for len(moves) > 0 {
		i := slices.IndexFunc(moves, func(m Move) bool {
			return !slices.ContainsFunc(moves, func(other Move) bool { return other.Src == m.Dst })
		})
		if i < 0 {
			return nil
		}
		ordered = append(ordered, moves[i])
		moves = slices.Delete(moves, i, i+1)
	}
	return ordered
}

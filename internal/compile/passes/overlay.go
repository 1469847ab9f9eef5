package passes

// Each inlined call has its own locals, so a helper with a large buffer soon takes a kernel
// past the limit on local memory. OverlayLocals lets locals that are never in use together be one:
//
//	before                            after
//	local "a" 8                       local "b" 16
//	local "b" 16                      b0:
//	b0:                                 v0 = index i64 0
//	  v0 = index i64 0                  clear p0
//	  clear p0                          v1 = load u8 p0 v0
//	  v1 = load u8 p0 v0                clear p0
//	  clear p1                          v2 = load u8 p0 v0
//	  v2 = load u8 p1 v0                print v1 v2 "%v,%v"
//	  print v1 v2 "%v,%v"               return
//	  return
//
// A local is in use wherever it may have been written, and may yet be read before it is cleared.
// Two can be one if neither is written while the other is in use. That can keep
// later passes from moving either into registers, so it is for kernels that need the room.

import (
	"cmp"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// OverlayLocals returns a copy of k in which locals share memory where they can. Each that remains is the largest of its group.
func OverlayLocals(k *ir.Kernel) *ir.Kernel {
	hosts := hostsOfLocals(k)
	overlaid := k.Clone()
	overlaid.Params = nil
	renumbered := make([]int, len(k.Params))
	for i, p := range k.Params {
		if hosts[i] == i {
			renumbered[i] = len(overlaid.Params)
			overlaid.Params = append(overlaid.Params, p)
		}
	}
	for v := range overlaid.Instrs() {
		if v.Op.HasParam() {
			v.Param = renumbered[hosts[v.Param]]
		}
	}
	return overlaid
}

// hostsOfLocals returns, for each parameter, the one whose memory it is to use. For most that is itself.
func hostsOfLocals(k *ir.Kernel) (hosts []int) {
	var locals []int
	disturbers := make([]map[int]bool, len(k.Params))
	preds := k.Predecessors()
	for i, p := range k.Params {
		hosts = append(hosts, i)
		if hasKnownSize := p.Layout == ""; p.Role == ir.Local && hasKnownSize {
			locals = append(locals, i)
			disturbers[i] = writtenWhileInUse(k, preds, i)
		}
	}
	slices.SortStableFunc(locals, func(a, b int) int { return cmp.Compare(k.Params[b].Bytes, k.Params[a].Bytes) })

	var groups [][]int
	for _, local := range locals {
		conflicts := func(other int) bool { return disturbers[local][other] || disturbers[other][local] }
		i := slices.IndexFunc(groups, func(group []int) bool { return !slices.ContainsFunc(group, conflicts) })
		if i < 0 {
			i = len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], local)
		hosts[local] = groups[i][0]
	}
	return hosts
}

// writtenWhileInUse returns the parameters that may be written while a local is in use.
func writtenWhileInUse(k *ir.Kernel, preds [][]*ir.Block, local int) map[int]bool {
	isWrite := func(v *ir.Value) bool { return v.Op.WritesParam() && v.Param == local }
	writtenAtStart := blocksAfter(k, isWrite)
	neededAtEnd := blocksThatLeaveNeeded(k, preds, local)

	written := map[int]bool{}
	for _, b := range k.Blocks {
		firstWrite := slices.IndexFunc(b.Instrs, isWrite)
		isNeeded := neededAtEnd[b.ID]
		for i, v := range slices.Backward(b.Instrs) {
			mayHoldData := writtenAtStart[b.ID] || 0 <= firstWrite && firstWrite < i
			if isNeeded && mayHoldData && v.Op.WritesParam() {
				written[v.Param] = true
			}
			isNeeded = isNeededBefore(v, local, isNeeded)
		}
	}
	return written
}

// isNeededBefore reports whether what a local holds before an instruction may be read, given whether what it holds afterwards may.
func isNeededBefore(v *ir.Value, local int, isNeededAfter bool) bool {
	if !v.Op.HasParam() || v.Param != local {
		return isNeededAfter
	}
	return v.Op != ir.Clear && (isNeededAfter || v.Op.ReadsParam())
}

// blocksAfter reports, by ID, which blocks can start after some instruction that matches has run.
func blocksAfter(k *ir.Kernel, matches func(*ir.Value) bool) []bool {
	isAfter := make([]bool, len(k.Blocks))
	var leave func(b *ir.Block)
	leave = func(b *ir.Block) {
		for _, target := range b.Terminator().Targets {
			if !isAfter[target.ID] {
				isAfter[target.ID] = true
				leave(target)
			}
		}
	}
	for _, b := range k.Blocks {
		if slices.ContainsFunc(b.Instrs, matches) {
			leave(b)
		}
	}
	return isAfter
}

// blocksThatLeaveNeeded reports, by ID, after which blocks a local may be read before it is cleared.
func blocksThatLeaveNeeded(k *ir.Kernel, preds [][]*ir.Block, local int) []bool {
	neededAtEnd := make([]bool, len(k.Blocks))
	pending := slices.Clone(k.Blocks)
	for len(pending) > 0 {
		b := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		isNeeded := neededAtEnd[b.ID]
		for _, v := range slices.Backward(b.Instrs) {
			isNeeded = isNeededBefore(v, local, isNeeded)
		}
		for _, pred := range preds[b.ID] {
			if isNeeded && !neededAtEnd[pred.ID] {
				neededAtEnd[pred.ID] = true
				pending = append(pending, pred)
			}
		}
	}
	return neededAtEnd
}

package cpu

// This file runs one index of a kernel again from its IR, after it has panicked.
//
// It stores nothing, and reads memory as the panic left it. Where that may differ from
// what the index read the first time, the value is unknown, and so is all that is
// computed from it. In
//
//	j := next[i]; next[i] = -1; y[i] = x[j]
//
// i is known and j is not.

import (
	"encoding/binary"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// maxReplayedBlocks bounds the time of a replay, which is far slower than the user's function.
const maxReplayedBlocks = 1 << 18

type value struct {
	bits  uint64 // in canonical form
	known bool
}

func known(bits uint64) value { return value{bits, true} }

type replay struct {
	*plan.Chunk
	kernel  *ir.Kernel
	values  []value // by ID
	trusted []bool  // by ID: whether a load would give what it gave before the panic
}

func newReplay(c *plan.Chunk) *replay {
	k := c.Launch.Code.IR
	return &replay{Chunk: c, kernel: k, values: make([]value, k.Values), trusted: make([]bool, k.Values)}
}

// findTrustedLoads finds the loads whose memory cannot have changed between them and the
// panic, which was at last or before it.
func (r *replay) findTrustedLoads(last *ir.Value) {
	instrs := slices.Collect(r.kernel.Instrs())
	changed := make([]bool, len(r.kernel.Params))
	inOrder := !r.Launch.Code.Loops && !r.kernel.Threaded // so only a store that is written after a load can follow it
	for _, v := range instrs {
		if v.Op == ir.Atomic || v.Op == ir.Store && !inOrder {
			r.markOverlapping(changed, v.Param)
		}
	}
	for _, v := range slices.Backward(instrs[:slices.Index(instrs, last)]) {
		if v.Op == ir.Store {
			r.markOverlapping(changed, v.Param)
		}
		r.trusted[v.ID] = v.Op == ir.Load && !changed[v.Param]
	}
	for _, v := range instrs[slices.Index(instrs, last):] {
		r.trusted[v.ID] = v.Op == ir.Load && !changed[v.Param]
	}
}

func (r *replay) markOverlapping(marks []bool, param int) {
	if r.kernel.Params[param].Role != ir.Array {
		return
	}
	written := r.Launch.Args[param].View
	for i, a := range r.Launch.Args {
		marks[i] = marks[i] || a.View != nil && a.View.Overlaps(written)
	}
}

// run shows each check to visit until that stops it or the kernel ends. It returns
// false if it got lost before then, as it does at a branch on an unknown value.
func (r *replay) run(visit func(check *ir.Value) (stop bool)) (ended bool) {
	block := r.kernel.Blocks[0]
	for range maxReplayedBlocks {
		for _, v := range block.Instrs {
			if v.Op.IsCheck() && visit(v) {
				return true
			}
			r.evaluate(v)
		}
		switch end := block.Terminator(); end.Op {
		case ir.Jump:
			block = end.Targets[0]
			for i, x := range r.operands(end) {
				r.values[block.Params[i].ID] = x
			}
		case ir.Branch:
			cond := r.values[end.Args[0].ID]
			if !cond.known {
				return false
			}
			block = end.Targets[1-cond.bits]
		default:
			return true
		}
	}
	return false
}

func (r *replay) operands(v *ir.Value) []value {
	operands := make([]value, len(v.Args))
	for i, a := range v.Args {
		operands[i] = r.values[a.ID]
	}
	return operands
}

func (r *replay) evaluate(v *ir.Value) {
	r.values[v.ID] = value{}
	var x []uint64
	for _, operand := range r.operands(v) {
		if !operand.known {
			return
		}
		x = append(x, operand.bits)
	}
	r.values[v.ID] = r.result(v, x)
}

// result knows nothing of what Go may compute in another way than the IR: library functions and fused multiply-adds.
func (r *replay) result(v *ir.Value, x []uint64) value {
	switch {
	case v.Op == ir.Const:
		return known(v.Imm)
	case v.Op == ir.Index:
		return known(uint64(r.Index[v.Imm]))
	case v.Op == ir.Arg:
		return known(r.Launch.Args[v.Param].Bits)
	case v.Op == ir.Extent:
		return known(uint64(r.Launch.Args[v.Param].View.Extents[v.Imm]))
	case v.Op == ir.Place:
		places := [...][3]int{r.Block.Current.Index, r.Block.Index, r.Block.Size, r.Block.Grid}
		return known(uint64(places[v.Imm/3][v.Imm%3]))
	case v.Op == ir.Load && r.trusted[v.ID]:
		return r.load(v, x)
	case v.Op.IsArithmetic() && v.Op != ir.FMA:
		return known(v.Eval(x))
	}
	return value{}
}

// load reads an argument. The replay goes on past failed checks, so the operands may be out of range.
func (r *replay) load(v *ir.Value, operands []uint64) value {
	p := r.kernel.Params[v.Param]
	var element []byte
	switch p.Role {
	case ir.Scalar:
		for _, word := range r.Launch.Values[r.Launch.Args[v.Param].Bits:][:(p.Bytes+7)/8] {
			element = binary.LittleEndian.AppendUint64(element, word)
		}
	case ir.Array:
		view, offset := r.Launch.Args[v.Param].View, 0
		for dim, i := range operands[:p.Rank] {
			if i >= uint64(view.Extents[dim]) {
				return value{}
			}
			offset += int(i) * view.Strides[dim]
		}
		element = view.Host()[offset:][:p.Size()]
	default:
		return value{}
	}
	var within uint64
	if p.Type == ir.Void {
		within = operands[p.Rank]
	}
	if within > uint64(len(element)-v.Type.Size()) {
		return value{}
	}
	return known(v.Type.Decode(element[within:]))
}

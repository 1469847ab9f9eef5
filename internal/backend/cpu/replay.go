package cpu

// This file runs one index of a kernel again from its IR, after it has panicked.
//
// It stores only to its own local variables, and reads other memory as the panic left it. Where that may differ from
// what the index read the first time, the value is unknown, and so is all that is
// computed from it. In
//
//	j := next[i]; next[i] = -1; y[i] = x[j]
//
// i is known and j is not.

import (
	"slices"
	"unsafe"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// maxReplayedBlocks bounds the time of a replay, which is far slower than the user's function.
const maxReplayedBlocks = 1 << 18

// A value is what a replay has for an instruction. The zero value is unknown.
type value struct {
	bits  uint64 // in canonical form
	known bool
}

func known(bits uint64) value { return value{bits, true} }

// A replay runs the index at which a chunk has panicked.
type replay struct {
	*plan.Chunk
	kernel  *ir.Kernel
	values  []value // by the ID of an instruction
	trusted []bool  // likewise: it is a load that would give what it gave before the panic

	locals map[int]*localMemory // by parameter
}

// A localMemory is what a replay knows of a local variable.
type localMemory struct {
	stored    map[uint64]value // by offset
	elsewhere value            // what all other offsets hold
}

func newReplay(c *plan.Chunk) *replay {
	k := c.Launch.Code.IR
	return &replay{Chunk: c, kernel: k, values: make([]value, k.Values), trusted: make([]bool, k.Values), locals: map[int]*localMemory{}}
}

// findTrustedLoads finds the loads whose memory cannot have changed between them and the
// panic, which was at last or before it.
func (r *replay) findTrustedLoads(last *ir.Value) {
	instrs := slices.Collect(r.kernel.Instrs())
	changed := make([]bool, len(r.kernel.Params)) // by parameter

	// An atomic may come from another index at any time. A loop, the turns of a block's
	// threads, or a sequential atomic can put any store between a load and the panic.
	runsInOrder := !r.Launch.Code.Loops && !r.kernel.Threaded && !r.Launch.Code.Sequential
	for _, v := range instrs {
		if v.Op == ir.Atomic || v.Op == ir.Store && !runsInOrder {
			r.markChanged(changed, v.Param)
		}
	}

	// Otherwise only a store that stands between the two can. Going backwards from
	// the panic, changed has all such stores by the time that a load is reached.
	end := slices.Index(instrs, last)
	for _, v := range slices.Backward(instrs[:end]) {
		if v.Op == ir.Store {
			r.markChanged(changed, v.Param)
		}
		r.trusted[v.ID] = v.Op == ir.Load && !changed[v.Param]
	}
	// A load beyond last is judged by all of those stores.
	for _, v := range instrs[end:] {
		r.trusted[v.ID] = v.Op == ir.Load && !changed[v.Param]
	}
}

// markChanged marks each argument that a write to a parameter may change.
func (r *replay) markChanged(changed []bool, param int) {
	if r.kernel.Params[param].Role != ir.Array {
		return
	}
	written := r.Launch.Args[param].View
	for i, arg := range r.Launch.Args {
		if arg.View != nil && arg.View.Overlaps(written) {
			changed[i] = true
		}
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
			block = end.Targets[0]
			if cond.bits == 0 {
				block = end.Targets[1]
			}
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

// evaluate sets the value of an instruction, which is unknown if that of any operand is.
func (r *replay) evaluate(v *ir.Value) {
	if r.isLocalAccess(v) {
		r.accessLocal(v)
		return
	}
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

func (r *replay) isLocalAccess(v *ir.Value) bool {
	return v.Op.HasParam() && r.kernel.Params[v.Param].Role == ir.Local
}

// accessLocal evaluates a load, store or clear of a local variable.
func (r *replay) accessLocal(v *ir.Value) {
	if v.Op == ir.Clear {
		r.locals[v.Param] = &localMemory{stored: map[uint64]value{}, elsewhere: known(0)}
		return
	}
	offset := r.values[v.Args[0].ID]
	if r.locals[v.Param] == nil || v.Op == ir.Store && !offset.known {
		r.locals[v.Param] = &localMemory{stored: map[uint64]value{}}
	}
	local := r.locals[v.Param]
	stored, wasStored := local.stored[offset.bits]
	switch {
	case !offset.known:
		r.values[v.ID] = value{}
	case v.Op == ir.Store:
		local.stored[offset.bits] = r.values[v.Stored().ID]
	case wasStored:
		r.values[v.ID] = stored
	default:
		r.values[v.ID] = local.elsewhere
	}
}

// result returns the value of an instruction whose operands are x. It is unknown where Go
// may compute in another way than the IR: for library functions and fused multiply-adds.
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
		return known(uint64(r.place(v.Imm)))
	case v.Op == ir.Load && r.trusted[v.ID]:
		return r.load(v, x)
	case v.Op.IsArithmetic() && v.Op != ir.FMA:
		return known(v.Eval(x))
	}
	return value{}
}

// place returns what an [ir.Place] reads in the thread that is replayed.
func (r *replay) place(place uint64) int {
	quantity, axis := ir.SplitPlace(place)
	quantities := map[uint64][3]int{
		ir.PlaceThread:    r.Block.Current.Index,
		ir.PlaceBlock:     r.Block.Index,
		ir.PlaceBlockSize: r.Block.Size,
		ir.PlaceGridSize:  r.Block.Grid,
	}
	return quantities[quantity][axis]
}

// load reads an argument. The replay goes on past failed checks, so the operands may be out of range.
func (r *replay) load(v *ir.Value, operands []uint64) value {
	p := r.kernel.Params[v.Param]
	var element []byte
	switch p.Role {
	case ir.Scalar:
		element = r.Launch.BytesOfValue(v.Param)
	case ir.Array:
		element = r.bytesOfElement(v.Param, operands[:p.Rank])
	case ir.Table:
		element = unsafe.Slice(unsafe.StringData(p.Data), len(p.Data))
	}
	if len(element) < v.Type.Size() {
		return value{}
	}
	var offset uint64
	if hasParts := p.Type == ir.Void; hasParts {
		offset = operands[p.Rank]
	}
	if offset > uint64(len(element)-v.Type.Size()) {
		return value{}
	}
	return known(v.Type.Decode(element[offset:]))
}

// bytesOfElement returns an element of an array, or nil if an index is out of range.
func (r *replay) bytesOfElement(param int, indices []uint64) []byte {
	view := r.Launch.Args[param].View
	offset := 0
	for dim, i := range indices {
		if i >= uint64(view.Extents[dim]) {
			return nil
		}
		offset += int(i) * view.Strides[dim]
	}
	return view.Host()[offset:][:r.kernel.Params[param].Size()]
}

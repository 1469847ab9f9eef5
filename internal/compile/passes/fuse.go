package passes

// This file joins kernels of one rank into one that, for each index, does the
// work of each in turn.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Part is a kernel within a fused one.
type Part struct {
	Kernel *ir.Kernel
	Params []int // of the fused kernel, for each of its own that is passed
}

// A Placement says where a fused kernel keeps an element while it works on it.
type Placement uint8

// All but the first are for an array of scalars that has the Element pattern in
// every part, has an element at every index, and overlaps no other parameter.
const (
	InMemory       Placement = iota
	WrittenThrough           // in a register too
	StoredOnce               // in a register until the end
	NeverStored              // in a register alone
)

// Fuse takes a placement for each parameter. Each position in the result says which part it is from.
func Fuse(name string, params []ir.Param, placements []Placement, parts []Part) (*ir.Kernel, error) {
	f := fuser{
		Builder: ir.NewBuilder(&ir.Kernel{Name: name, Rank: parts[0].Kernel.Rank, Params: params}),
		placements: placements, elements: make([]*ir.Var, len(params)),
	}
	for dim := range parts[0].Kernel.Rank {
		f.index = append(f.index, f.Emit(ir.Value{Op: ir.Index, Type: ir.I64, Imm: uint64(dim)}))
	}
	for i, p := range parts {
		f.add(i, p)
	}
	for param, placement := range placements {
		if placement == StoredOnce {
			f.Emit(ir.Value{Op: ir.Store, Param: param, Args: append(slices.Clone(f.index), f.Get(f.elements[param]))})
		}
	}
	f.Op(ir.Return, ir.Void)
	return Tidy(f.Finish())
}

type fuser struct {
	*ir.Builder
	placements []Placement
	elements   []*ir.Var // by parameter, once it is in a register
	index      []*ir.Value
}

func (f *fuser) add(number int, p Part) {
	k, params := p.Kernel, slices.Clone(p.Params)
	for _, param := range params {
		if f.placements[param] != InMemory && f.elements[param] == nil { // the load goes if nothing needs the old value
			t := f.Params()[param].Type
			f.elements[param] = ir.NewVar(t)
			f.Set(f.elements[param], f.Emit(ir.Value{Op: ir.Load, Type: t, Param: param, Args: slices.Clone(f.index)}))
		}
	}
	for _, local := range k.Params[len(params):] {
		params = append(params, f.Declare(local))
	}
	c, next := NewCopier(f.Builder, k), f.NewBlock()
	c.Instr = func(_ *ir.Value, v ir.Value) *ir.Value {
		if v.Op == ir.Return {
			f.Jump(next)
			return nil
		}
		if v.Pos.Part = number; v.Op.HasParam() {
			v.Param = params[v.Param]
		}
		return f.emit(v)
	}
	c.CopyBlocks(k)
	f.Enter(next)
}

func (f *fuser) emit(v ir.Value) *ir.Value {
	switch {
	case v.Op != ir.Load && v.Op != ir.Store, v.Param >= len(f.elements), f.elements[v.Param] == nil:
	case v.Op == ir.Load:
		return f.Get(f.elements[v.Param])
	default:
		if f.Set(f.elements[v.Param], v.Args[len(v.Args)-1]); f.placements[v.Param] != WrittenThrough {
			return nil
		}
	}
	return f.Emit(v)
}

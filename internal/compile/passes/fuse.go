package passes

// Two kernels that run one after the other cost two launches, and what the first hands to the
// second goes through memory. Fuse joins kernels of one rank into one that, for each index,
// does the work of each in turn. If nothing else needs t:
//
//	t[i] = -x[i]        and then        y[i] = t[i] * t[i]
//
// become
//
//	v := -x[i]
//	y[i] = v * v
//
// That is legal if no index of a later part depends on another index of an earlier one. The
// optimiser decides that, and where each element is kept, since it knows the arguments.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Part is a kernel within a fused one.
type Part struct {
	Kernel *ir.Kernel
	Params []int // for each parameter that Kernel is passed, the parameter of the fused kernel that it becomes
}

// A Placement says where a fused kernel keeps an index's element of an array while it works on it.
//
// Any but InMemory needs an array of scalars that has the analysis.Element pattern in every
// part, has an element at every index, and overlaps no other parameter.
type Placement uint8

// The placements.
const (
	InMemory       Placement = iota // loads and stores stay as they are
	WrittenThrough                  // loads read a register, and stores write both it and memory
	StoredOnce                      // loads and stores use a register, which is stored at the end
	NeverStored                     // loads and stores use a register, and memory is left as it was
)

// Fuse returns a tidied kernel with the given parameters, each with its placement, that does the work
// of some parts. It adds their locals and tables. Each position in the result says which part it is from.
func Fuse(name string, params []ir.Param, placements []Placement, parts []Part) (*ir.Kernel, error) {
	rank := parts[0].Kernel.Rank
	f := fuser{
		Builder:    ir.NewBuilder(&ir.Kernel{Name: name, Rank: rank, Params: params}),
		placements: placements,
		registers:  map[int]*ir.Var{},
	}
	for dim := range rank {
		f.indices = append(f.indices, f.Emit(ir.Value{Op: ir.Index, Type: ir.I64, Imm: uint64(dim)}))
	}
	for number, part := range parts {
		f.loadRegisters(part)
		f.copyPart(number, part)
	}
	f.storeRegisters()
	f.Op(ir.Return, ir.Void)
	return Tidy(f.Finish())
}

// A fuser writes a fused kernel.
type fuser struct {
	*ir.Builder
	placements []Placement     // by parameter
	registers  map[int]*ir.Var // by parameter, the variable that holds its element, once a part has needed that
	indices    []*ir.Value     // the fused kernel's own, which locate those elements
}

// loadRegisters gives a register to each element that should have one, if this is the first part to
// name it. Where nothing needs the element's old value, tidying removes the load.
func (f *fuser) loadRegisters(part Part) {
	for _, param := range part.Params {
		if f.placements[param] == InMemory || f.registers[param] != nil {
			continue
		}
		t := f.Params()[param].Type
		old := f.Emit(ir.Value{Op: ir.Load, Type: t, Param: param, Args: slices.Clone(f.indices)})
		f.registers[param] = ir.NewVar(t)
		f.Set(f.registers[param], old)
	}
}

// storeRegisters stores the elements that are StoredOnce.
func (f *fuser) storeRegisters() {
	for param, placement := range f.placements {
		if placement == StoredOnce {
			args := append(slices.Clone(f.indices), f.Get(f.registers[param]))
			f.Emit(ir.Value{Op: ir.Store, Param: param, Args: args})
		}
	}
}

// copyPart writes a part, and leaves the builder in the block to which its returns go.
func (f *fuser) copyPart(number int, part Part) {
	renumbered := slices.Clone(part.Params)
	for _, own := range part.Kernel.Params[len(part.Params):] {
		renumbered = append(renumbered, f.Declare(own))
	}
	next := f.NewBlock()
	c := newCopier(f.Builder, part.Kernel)
	c.replace = func(_ *ir.Value, v ir.Value) *ir.Value {
		if v.Op == ir.Return {
			f.Jump(next)
			return nil
		}
		v.Pos.Part = number
		if v.Op.HasParam() {
			v.Param = renumbered[v.Param]
		}
		return f.emitPlaced(v)
	}
	c.copyBlocks()
	f.Enter(next)
}

// emitPlaced writes an instruction, but uses the register of an element that has one.
func (f *fuser) emitPlaced(v ir.Value) *ir.Value {
	register := f.registers[v.Param]
	switch {
	case v.Op == ir.Load && register != nil:
		return f.Get(register)
	case v.Op == ir.Store && register != nil:
		f.Set(register, v.Stored())
		if f.placements[v.Param] != WrittenThrough {
			return nil
		}
	}
	return f.Emit(v)
}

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
//
// A part may run at only some of the indices. It then stands under a guard, whose bounds are
// arguments, so that one kernel serves all sizes. loadfirst.go and jam.go keep such a kernel fast.
//
//	y[i] = x[i]
//	if first <= i { y[i] += x[i-1] }

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Part is a kernel within a fused one.
type Part struct {
	Kernel *ir.Kernel
	Params []int // for each parameter that Kernel is passed, the parameter of the fused kernel that it becomes

	// Guard is what an index must satisfy for the part to run there.
	Guard []Bound
	// Proof shows which of the checks of Kernel to leave out. It may be empty.
	Proof analysis.Proof
	// Holds lists the parameters whose registers are loaded and stored only where this part runs.
	// No other part may use them anywhere else.
	Holds []int

	// Anchored is set if the part's indices are not those of the fused kernel. It has at most one of its own,
	// whose coordinates are in the parameters that OwnIndex lists, and Guard picks one index to run it at.
	Anchored bool
	OwnIndex []int
}

// A Bound compares a fused kernel's index in one dimension with a parameter, which must be a [BoundParam].
type Bound struct {
	Dim   int
	Side  Side
	Param int
}

// A Side says which indices satisfy a bound.
type Side uint8

// The sides.
const (
	From    Side = iota // the bound, and those above it
	Below               // those below the bound
	Exactly             // the bound alone
)

// BoundParam returns a parameter for the value of a [Bound]. No parameter of a Go function can have its name.
func BoundParam() ir.Param { return ir.Param{Name: "guard bound", Role: ir.Scalar, Type: ir.I64} }

// A Placement says where a fused kernel keeps an index's element of an array while it works on it.
//
// Any but InMemory needs an array of scalars that has the analysis.Element pattern in every
// part, has an element at every index at which its register is loaded, and overlaps no other parameter.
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
	rank := parts[slices.IndexFunc(parts, func(part Part) bool { return !part.Anchored })].Kernel.Rank
	f := fuser{
		Builder:    ir.NewBuilder(&ir.Kernel{Name: name, Rank: rank, Params: params}),
		placements: placements,
		registers:  map[int]*ir.Var{},
		heldUnder:  map[int][]Bound{},
	}
	for dim := range rank {
		f.indices = append(f.indices, f.Emit(ir.Value{Op: ir.Index, Type: ir.I64, Imm: uint64(dim)}))
	}
	for _, part := range parts {
		for _, param := range part.Holds {
			f.heldUnder[param] = part.Guard
		}
	}
	for number, part := range parts {
		f.loadRegisters(part)
		f.enterGuard(part.Guard)
		f.copyPart(number, part)
	}
	f.storeRegisters()
	f.enterGuard(nil)
	f.Op(ir.Return, ir.Void)
	return Tidy(f.Finish())
}

// A fuser writes a fused kernel.
type fuser struct {
	*ir.Builder
	placements []Placement     // by parameter
	registers  map[int]*ir.Var // by parameter, the variable that holds its element, once a part has needed that
	heldUnder  map[int][]Bound // by parameter, the guard under which that variable is loaded and stored
	indices    []*ir.Value     // the fused kernel's own, which locate those elements

	guard      []Bound   // what holds in the current block
	afterGuard *ir.Block // where the indices that fail that guard have gone
}

// enterGuard ends the current guard and starts another, unless the two are the same.
func (f *fuser) enterGuard(guard []Bound) {
	if slices.Equal(guard, f.guard) {
		return
	}
	if len(f.guard) > 0 {
		f.Jump(f.afterGuard)
		f.Enter(f.afterGuard)
	}
	f.guard = guard
	f.afterGuard = f.NewBlock()
	f.leaveUnless(guard, f.indices, f.afterGuard)
}

// leaveUnless goes to a block unless some indices satisfy a guard. Each bound
// has a branch of its own, since that is the form from which the analyses learn.
func (f *fuser) leaveUnless(guard []Bound, indices []*ir.Value, outside *ir.Block) {
	for _, bound := range guard {
		then, otherwise := f.Branch(f.satisfies(indices[bound.Dim], bound))
		f.Enter(otherwise)
		f.Jump(outside)
		f.Enter(then)
	}
}

func (f *fuser) satisfies(index *ir.Value, bound Bound) *ir.Value {
	limit := f.integerArg(bound.Param)
	switch bound.Side {
	case From:
		return f.Op(ir.Le, ir.Bool, limit, index)
	case Below:
		return f.Op(ir.Lt, ir.Bool, index, limit)
	}
	return f.Op(ir.Eq, ir.Bool, index, limit)
}

func (f *fuser) integerArg(param int) *ir.Value {
	return f.Emit(ir.Value{Op: ir.Arg, Type: ir.I64, Param: param})
}

// loadRegisters gives a register to each element that should have one, if this is the first part to
// name it. Where nothing needs the element's old value, tidying removes the load.
func (f *fuser) loadRegisters(part Part) {
	for _, param := range part.Params {
		if f.placements[param] == InMemory || f.registers[param] != nil {
			continue
		}
		f.enterGuard(f.heldUnder[param])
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
			f.enterGuard(f.heldUnder[param])
			args := append(slices.Clone(f.indices), f.Get(f.registers[param]))
			f.Emit(ir.Value{Op: ir.Store, Param: param, Args: args})
		}
	}
}

// copyPart writes a part, and leaves the builder in the block to which its returns go.
func (f *fuser) copyPart(number int, part Part) {
	f.inline(part, func(original *ir.Value, v ir.Value) *ir.Value {
		v.Pos.Part = number
		switch {
		case v.Op.IsCheck() && part.Proof.Passes(original):
			return nil
		case v.Op == ir.Index && part.Anchored:
			return f.integerArg(part.OwnIndex[v.Imm])
		}
		return f.emitPlaced(v)
	})
}

// inline copies the kernel of a part, and leaves the builder in the block to which its returns go.
// The function replace is as for a [copier], but gets instructions that name the fused kernel's parameters.
func (f *fuser) inline(part Part, replace func(original *ir.Value, v ir.Value) *ir.Value) {
	renumbered := slices.Clone(part.Params)
	for _, own := range part.Kernel.Params[len(part.Params):] {
		renumbered = append(renumbered, f.Declare(own))
	}
	next := f.NewBlock()
	c := newCopier(f.Builder, part.Kernel)
	c.replace = func(original *ir.Value, v ir.Value) *ir.Value {
		if v.Op == ir.Return {
			f.Jump(next)
			return nil
		}
		if v.Op.HasParam() {
			v.Param = renumbered[v.Param]
		}
		return replace(original, v)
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

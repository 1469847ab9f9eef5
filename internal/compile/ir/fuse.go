package ir

// This file joins kernels of one rank into one that, for each index, does the
// work of each in turn.

import "slices"

// A Part is a kernel within a fused one.
type Part struct {
	Kernel *Kernel
	Params []int // of the fused kernel, for each of its own that is passed
}

// A Keeping says where a fused kernel keeps an element while it works on it.
type Keeping uint8

// All but the first are for an array of scalars that has the Element pattern in
// every part, has an element at every index, and overlaps no other parameter.
const (
	InMemory    Keeping = iota
	Mirrored            // in a register too
	StoredOnce          // in a register until the end
	NeverStored         // in a register alone
)

// Fuse takes a keeping for each parameter. Each position in the result says which part it is from.
func Fuse(name string, params []Param, keepings []Keeping, parts []Part) (*Kernel, error) {
	f := fuser{
		Builder:  NewBuilder(&Kernel{Name: name, Rank: parts[0].Kernel.Rank, Params: params}),
		keepings: keepings, elements: make([]*Var, len(params)),
	}
	for dim := range f.kernel.Rank {
		f.index = append(f.index, f.Emit(Value{Op: Index, Type: I64, Imm: uint64(dim)}))
	}
	for i, p := range parts {
		f.add(i, p)
	}
	for param, keeping := range keepings {
		if keeping == StoredOnce {
			f.Emit(Value{Op: Store, Param: param, Args: append(slices.Clone(f.index), f.Get(f.elements[param]))})
		}
	}
	f.Op(Return, Void)
	return f.Finish()
}

type fuser struct {
	*Builder
	keepings []Keeping
	elements []*Var // by parameter, once it is in a register
	index    []*Value
}

func (f *fuser) add(number int, p Part) {
	k, params := p.Kernel, slices.Clone(p.Params)
	for _, param := range params {
		if f.keepings[param] != InMemory && f.elements[param] == nil { // the load goes if nothing needs the old value
			t := f.Params()[param].Type
			f.elements[param] = NewVar(t)
			f.Set(f.elements[param], f.Emit(Value{Op: Load, Type: t, Param: param, Args: slices.Clone(f.index)}))
		}
	}
	for _, local := range k.Params[len(params):] {
		params = append(params, f.Declare(local))
	}
	c, next := f.copier(k), f.NewBlock()
	c.instr = func(_ *Value, v Value) *Value {
		if v.Op == Return {
			f.Jump(next)
			return nil
		}
		if v.Pos.Part = number; v.Op.has(hasParam) {
			v.Param = params[v.Param]
		}
		return f.emit(v)
	}
	c.blocks(k)
	f.Enter(next)
}

func (f *fuser) emit(v Value) *Value {
	switch {
	case v.Op != Load && v.Op != Store, v.Param >= len(f.elements), f.elements[v.Param] == nil:
	case v.Op == Load:
		return f.Get(f.elements[v.Param])
	default:
		if f.Set(f.elements[v.Param], v.Args[len(v.Args)-1]); f.keepings[v.Param] != Mirrored {
			return nil
		}
	}
	return f.Emit(v)
}

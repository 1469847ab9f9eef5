package ptx

// This file merges loads or stores of neighbouring scalars into vector ones,
// which the assembler never does for global memory. The loads happen at the
// first of them and the stores at the last, so nothing between may touch their memory.

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// maxVector is the most scalars in one load or store.
const maxVector = 4

// A bundle is accesses that become one instruction.
type bundle struct {
	location
	members []*ir.Value // by address; loads may leave gaps
	leader  *ir.Value   // where the instruction goes
}

// A candidate is the accesses of one kind that could share an aligned vector.
type candidate struct {
	location
	typ ir.Type
	op  ir.Op
}

func (b *body) bundles(block *ir.Block) map[*ir.Value]*bundle {
	open, merged, order := map[candidate][]*ir.Value{}, map[*ir.Value]*bundle{}, map[*ir.Value]int{}
	closeIf := func(ends func(candidate) bool) {
		maps.DeleteFunc(open, func(c candidate, members []*ir.Value) bool {
			if ends(c) {
				merge(c, members, order, merged)
				return true
			}
			return false
		})
	}
	for i, v := range block.Instrs {
		switch order[v] = i; v.Op {
		case ir.Load, ir.Store:
			l, size := b.locationOf(v), v.Accessed().Size()
			width := min(b.alignment(l.family), maxVector*size)
			mine, slot := candidate{location{l.family, l.bytes & -width}, v.Accessed(), v.Op}, l.bytes&(width-1)/size
			closeIf(func(c candidate) bool {
				if c.family == l.family && c.op == v.Op {
					return c == mine && open[c][slot] != nil
				}
				return (c.op == ir.Store || v.Op == ir.Store) && b.source.MayAlias(c.param, v.Param)
			})
			if width > size && mine.typ != ir.Bool {
				if open[mine] == nil {
					open[mine] = make([]*ir.Value, width/size)
				}
				open[mine][slot] = v
			}
		case ir.Atomic, ir.Clear, ir.Barrier, ir.Shuffle, ir.Ballot:
			closeIf(func(candidate) bool { return true })
		}
	}
	closeIf(func(candidate) bool { return true })
	return merged
}

// merge makes a bundle of the members if there are enough, or else tries each half.
func merge(c candidate, members []*ir.Value, order map[*ir.Value]int, merged map[*ir.Value]*bundle) {
	present := slices.DeleteFunc(slices.Clone(members), func(v *ir.Value) bool { return v == nil })
	if len(present) < 2 {
		return
	}
	if half := len(members) / 2; len(present) <= half || c.op == ir.Store && len(present) < len(members) {
		merge(c, members[:half], order, merged)
		c.bytes += half * c.typ.Size()
		merge(c, members[half:], order, merged)
		return
	}
	slices.SortFunc(present, func(x, y *ir.Value) int { return order[x] - order[y] })
	bundle := &bundle{c.location, members, present[0]}
	if c.op == ir.Store {
		bundle.leader = present[len(present)-1]
	}
	for _, v := range present {
		merged[v] = bundle
	}
}

// alignment returns a power of two that divides a family's address.
func (b *body) alignment(f family) int {
	p := b.source.Params[f.param]
	if p.Role == ir.Scalar || b.stores != "" || p.Role == ir.Array && (!b.Aligned || p.Operands() == 0) {
		return 1
	}
	return min(lowBit(p.Size()*b.multiple(f.column, 0)), b.multiple(f.offset, 0))
}

// lowBit returns the greatest power of two, up to VectorBytes, that divides n.
func lowBit(n int) int { return 1 << bits.TrailingZeros(uint(n|VectorBytes)) }

// multiple returns a power of two that divides an integer. Nil stands for zero.
func (b *body) multiple(v *ir.Value, depth int) int {
	arg := func(i int) int { return b.multiple(v.Args[i], depth+1) }
	switch {
	case v == nil:
		return VectorBytes
	case depth > 6 || !v.Type.IsInt():
	case v.Op == ir.Const:
		return lowBit(int(v.Imm))
	case b.offsets != nil && isLastIndex(b.source, v):
		return b.Lanes.Vector
	case v.Op == ir.Convert:
		return arg(0)
	case v.Op == ir.Add, v.Op == ir.Sub:
		return min(arg(0), arg(1))
	case v.Op == ir.Mul:
		return lowBit(arg(0) * arg(1))
	case v.Op == ir.Shl && v.Args[1].Op == ir.Const:
		return lowBit(arg(0) << v.Args[1].Imm)
	}
	return 1
}

// bundled writes v's bundle if v is its leader.
func (b *body) bundled(v *ir.Value) {
	bundle, t := b.merged[v], v.Accessed()
	if v != bundle.leader {
		return
	}
	registers := make([]string, len(bundle.members))
	for i, m := range bundle.members {
		if v.Op == ir.Store {
			registers[i] = b.values[m.Args[len(m.Args)-1].ID]
		} else if registers[i] = b.register(t); m != nil {
			b.values[m.ID] = registers[i]
		}
	}
	suffix := ".v" + number(len(registers)) + "." + types[t].memory
	if v.Op == ir.Store {
		b.ins("st."+b.space(v.Param)+suffix, b.storeAddress(v, bundle.location), vector(registers...))
	} else {
		b.ins("ld."+b.loadSpace(v.Param)+suffix, vector(registers...), at(b.address(bundle.location)))
	}
}

package schedule

// This file merges loads or stores of neighbouring scalars into vector ones, which
// the assembler never does for global memory. If i is known to be a multiple of 4:
//
//	a = load x[i]                v = read x4 at &x[i]
//	b = load x[i+1]      ▶       a = extract 0 v
//	c = load x[i+3]              b = extract 1 v
//	                             c = extract 3 v
//
// The accesses must be in one block, have one size, and fall in one aligned vector. Loads may leave
// gaps, so a read can reach past an array's end, though never past a multiple of [ir.VectorBytes].
// The loads happen at the first of them and the stores at the last. That is legal if nothing
// between may write what the loads read, or access what the stores write.

import (
	"math/bits"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// maxVector is the most scalars in one read or write.
const maxVector = 4

// A vectorAccess is loads or stores that become one instruction.
type vectorAccess struct {
	location
	members []*ir.Value // in the order of their addresses; nil for a gap
	leader  *ir.Value   // the member at whose place the instruction goes
	read    *ir.Value   // the instruction, once the leader of some loads has been written
}

// A group identifies the accesses that could share an aligned vector.
type group struct {
	location // of the vector's first byte
	op       ir.Op
	size     int // of each scalar, in bytes
}

// touches reports whether a member of the group has any of some bytes. A fused kernel
// may access the same bytes as two types, if its parts see one array as different structs.
func (g group) touches(members []*ir.Value, offset, bytes int) bool {
	for slot, member := range members {
		start := g.bytes + slot*g.size
		if member != nil && start < offset+bytes && offset < start+g.size {
			return true
		}
	}
	return false
}

// A vectorFinder goes through the instructions of a block in order.
type vectorFinder struct {
	*bodyWriter
	open  map[group][]*ir.Value // the members so far of the groups that may still grow
	order map[*ir.Value]int     // the place of each access in its block
	found map[*ir.Value]*vectorAccess
}

// findVectors returns the vector of each load or store that is part of one.
func (b *bodyWriter) findVectors() map[*ir.Value]*vectorAccess {
	f := vectorFinder{bodyWriter: b, open: map[group][]*ir.Value{}, order: map[*ir.Value]int{}, found: map[*ir.Value]*vectorAccess{}}
	for _, block := range b.source.Blocks {
		for i, v := range block.Instrs {
			switch {
			case v.Op == ir.Load, v.Op == ir.Store:
				f.order[v] = i
				f.add(v)
			case v.Op.WritesParam(), v.Op.Synchronises():
				f.closeAll()
			}
		}
		f.closeAll()
	}
	return f.found
}

// add closes the groups that must not move past an access, and then puts it in its own.
func (f *vectorFinder) add(v *ir.Value) {
	l := f.locationOf(v)
	scalar := v.Accessed()
	vectorBytes := min(f.alignment(l.family), maxVector*scalar.Size())
	own := group{location: location{l.family, l.bytes & -vectorBytes}, op: v.Op, size: scalar.Size()}
	slot := (l.bytes - own.bytes) / scalar.Size()

	for g, members := range f.open {
		var conflicts bool
		if g.family == own.family && g.op == own.op { // so their offsets tell whether they meet
			conflicts = (g == own || v.Op == ir.Store) && g.touches(members, l.bytes, scalar.Size())
		} else {
			conflicts = (g.op == ir.Store || v.Op == ir.Store) && f.source.MayAlias(g.param, v.Param)
		}
		if conflicts {
			f.close(g)
		}
	}

	if vectorBytes <= scalar.Size() || scalar == ir.Bool {
		return
	}
	if f.open[own] == nil {
		f.open[own] = make([]*ir.Value, vectorBytes/scalar.Size())
	}
	f.open[own][slot] = v
}

func (f *vectorFinder) close(g group) {
	f.merge(g, f.open[g])
	delete(f.open, g)
}

func (f *vectorFinder) closeAll() {
	for g := range f.open {
		f.close(g)
	}
}

// merge makes a vector of the members if there are enough, or else tries each half.
func (f *vectorFinder) merge(g group, members []*ir.Value) {
	present := slices.DeleteFunc(slices.Clone(members), func(v *ir.Value) bool { return v == nil })
	if len(present) < 2 {
		return
	}
	half := len(members) / 2
	isSparse := len(present) <= half
	wouldOverwriteGap := g.op == ir.Store && len(present) < len(members)
	if isSparse || wouldOverwriteGap {
		f.merge(g, members[:half])
		g.bytes += half * g.size
		f.merge(g, members[half:])
		return
	}

	slices.SortFunc(present, func(x, y *ir.Value) int { return f.order[x] - f.order[y] })
	vector := &vectorAccess{location: g.location, members: members, leader: present[0]}
	if g.op == ir.Store {
		vector.leader = present[len(present)-1]
	}
	for _, v := range present {
		f.found[v] = vector
	}
}

// alignment returns a power of two that divides a family's address, or 1 if it is not to have vectors.
func (b *bodyWriter) alignment(f family) int {
	p := b.source.Params[f.param]
	isArray := p.Role == ir.Array
	switch {
	case p.Role == ir.Scalar, isArray && p.Operands() == 0, b.Replicated:
		return 1
	case !isArray || b.Shape.Aligned:
		return min(powerOfTwoIn(p.Size()*b.knownFactor(f.column, 0)), b.knownFactor(f.field, 0))
	case b.Shape.AlignedElements:
		return min(powerOfTwoIn(p.Size()), b.knownFactor(f.field, 0))
	}
	return 1
}

// powerOfTwoIn returns the greatest power of two, up to [ir.VectorBytes], that divides n.
func powerOfTwoIn(n int) int { return 1 << bits.TrailingZeros(uint(n|ir.VectorBytes)) }

// maxFactorDepth bounds how far knownFactor looks into an expression.
const maxFactorDepth = 6

// knownFactor returns a power of two that divides an integer. Nil stands for zero.
func (b *bodyWriter) knownFactor(v *ir.Value, depth int) int {
	ofArg := func(i int) int { return b.knownFactor(v.Args[i], depth+1) }
	switch {
	case v == nil:
		return ir.VectorBytes
	case depth > maxFactorDepth || !v.Type.IsInt():
		return 1
	case v.Op == ir.Const:
		return powerOfTwoIn(int(v.Imm))
	case b.offsets != nil && isLastIndex(b.source, v):
		return b.Shape.Batch.Vector
	case v.Op == ir.Convert:
		return ofArg(0)
	case v.Op == ir.Add, v.Op == ir.Sub:
		return min(ofArg(0), ofArg(1))
	case v.Op == ir.And:
		return max(ofArg(0), ofArg(1))
	case v.Op == ir.Mul:
		return powerOfTwoIn(ofArg(0) * ofArg(1))
	case v.Op == ir.Shl && v.Args[1].Op == ir.Const:
		return powerOfTwoIn(ofArg(0) << v.Args[1].Imm)
	}
	return 1
}

// loadFromVector returns what one of a vector's loads gives.
func (b *bodyWriter) loadFromVector(vector *vectorAccess, load *ir.Value) *ir.Value {
	if load == vector.leader {
		read := access(ir.Read, load.Type, b.readOrder(load.Param), b.pointerTo(vector.location))
		read.Memory.Vector = uint8(len(vector.members))
		vector.read = b.Emit(read)
	}
	slot := slices.Index(vector.members, load)
	scalar := b.Emit(ir.Value{Op: ir.Extract, Type: vector.read.Type, Imm: uint64(slot), Args: []*ir.Value{vector.read}})
	return b.sameBitsAs(load.Type, scalar)
}

// sameBitsAs returns the bits of a number as another type of its size, for a vector whose members differ in type.
func (b *bodyWriter) sameBitsAs(t ir.Type, x *ir.Value) *ir.Value {
	if t.IsFloat() != x.Type.IsFloat() {
		return b.Op(ir.Bitcast, t, x)
	}
	return b.convert(t, x)
}

// storeToVector writes the whole vector at the last of its stores, and nothing at the others.
func (b *bodyWriter) storeToVector(vector *vectorAccess, store *ir.Value) {
	if store != vector.leader {
		return
	}
	scalars := make([]*ir.Value, len(vector.members))
	for i, member := range vector.members {
		scalars[i] = b.sameBitsAs(store.Accessed(), b.storedBy(member))
	}
	b.write(ir.Plain, b.destination(store, vector.location), scalars...)
}

package ir

// This file says what the operations of an Atomic mean.
//
// An Atomic is relaxed unless the order of its Memory is Sequential, as it is for those of Go's package
// sync/atomic. Other threads may change any array and any shared memory across a sequential one,
// even where the kernel itself only reads, and other launches count among those threads:
//
//	v1 = load f32 p1 v0
//	v2 = atomic i32 p0 sequential "load"
//	v3 = load f32 p1 v0                      may differ from v1
//
// So no pass may move a load or store of such memory across it, or let one stand for another.

// atomics describes each operation that an Atomic can name.
var atomics = map[string]struct {
	operands int     // the number of arguments after the location
	types    typeSet // of the scalar
}{
	"load": {operands: 0, types: numbers}, // changes nothing
	"swap": {operands: 1, types: numbers}, // stores the operand
	"cas":  {operands: 2, types: numbers}, // stores the second operand if the scalar matches the first; see Matches
	"add":  {operands: 1, types: numbers},
	"min":  {operands: 1, types: numbers},
	"max":  {operands: 1, types: numbers},
	"and":  {operands: 1, types: ints},
	"or":   {operands: 1, types: ints},
	"xor":  {operands: 1, types: ints},
}

// AtomicOps gives the arithmetic by which an atomic operation combines the scalar with its operand, for those that do.
var AtomicOps = map[string]Op{"add": Add, "min": Min, "max": Max, "and": And, "or": Or, "xor": Xor}

// wellTypedAtomic checks an Atomic on the parameter p.
func wellTypedAtomic(v *Value, p Param, args []Type) bool {
	atomic := atomics[v.Text]
	takesOrder := !v.IsSequential() || v.Type.IsInt() && v.Type.Size() >= 4
	return atomic.types.has(v.Type) && takesOrder && p.Role.IsContended() && locates(args, p, v.Type, atomic.operands)
}

// IsSequential reports whether v is an Atomic that orders the other accesses around it.
func (v *Value) IsSequential() bool { return v.Op == Atomic && v.Memory.Order == Sequential }

// HasSequentialAtomics reports whether the kernel can exchange plain data with other indices and launches as it runs.
func (k *Kernel) HasSequentialAtomics() bool {
	for v := range k.Instrs() {
		if v.IsSequential() {
			return true
		}
	}
	return false
}

// An Emitter is a builder, of blocks or of regions.
type Emitter interface {
	Op(op Op, t Type, args ...*Value) *Value
}

// AfterAtomic writes what an atomic operation leaves in a scalar that held old.
func AfterAtomic(b Emitter, operation string, old *Value, operands ...*Value) *Value {
	switch operation {
	case "load":
		return old
	case "swap":
		return operands[0]
	case "cas":
		expected, replacement := operands[0], operands[1]
		return b.Op(Select, old.Type, Matches(b, old, expected), replacement, old)
	}
	return b.Op(AtomicOps[operation], old.Type, old, operands[0])
}

// Matches writes the comparison of a compare-and-swap. Two numbers match if they have the
// same bits, so −0 does not match +0. Any two NaNs do, since their bits differ between devices.
func Matches(b Emitter, x, y *Value) *Value {
	if !x.Type.IsFloat() {
		return b.Op(Eq, Bool, x, y)
	}
	bits := x.Type.Unsigned()
	sameBits := b.Op(Eq, Bool, b.Op(Bitcast, bits, x), b.Op(Bitcast, bits, y))
	bothNaN := b.Op(And, Bool, b.Op(Ne, Bool, x, x), b.Op(Ne, Bool, y, y))
	return b.Op(Or, Bool, sameBits, bothNaN)
}

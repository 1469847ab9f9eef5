package passes

// Folding is the step of Simplify that looks at each instruction, after those that it uses.
// It computes those whose arguments are constants, applies the identities of identities.go,
// and shares: an instruction equal to one that dominates it is replaced by that one.
//
// Two loads are equal only if the memory cannot have changed between them. Here the second
// load of x goes, but not the third, since y could be the same array:
//
//	before                      after
//	array "x" f32 0             array "x" f32 0
//	array "y" f32 0             array "y" f32 0
//	b0:                         b0:
//	  v0 = load f32 p0            v0 = load f32 p0
//	  v1 = load f32 p0            v1 = add f32 v0 v0
//	  v2 = add f32 v0 v1          store p1 v1
//	  store p1 v2                 v2 = load f32 p0
//	  v3 = load f32 p0            print v2 "%v"
//	  print v3 "%v"               return
//	  return
//
// Loads in different blocks are equal only if the kernel never writes their memory, or if only one path leads
// from the first to the second, as from a test of *step to the load of signal[*step].
// An instruction with an effect, such as a raw read of a scheduled kernel, is never shared, unless it is a check.

import (
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// An expression identifies what an instruction computes. Instructions with equal expressions have equal results.
type expression struct {
	op          ir.Op
	typ         ir.Type
	memory      ir.Memory
	param       int
	imm         uint64
	text        string
	args        [maxSharedArgs]*ir.Value
	accumulator *ir.Param
	version     int // for a load, the version of the memory that it reads; see folder.versions
}

// maxSharedArgs is the most arguments that a shared instruction can have. A load of a field needs so many.
const maxSharedArgs = ir.MaxRank + 1

// A definition is an instruction that computes some expression, and the ID of its block.
type definition struct {
	value *ir.Value
	block int
}

// A folder holds what is known as folding goes through a kernel.
type folder struct {
	kernel      *ir.Kernel
	dominators  ir.Dominators
	definitions map[expression][]definition // the instructions that have been kept so far
	block       *ir.Block                   // the block that is being rebuilt

	isConstant []bool // by parameter, whether its memory stays the same while the kernel runs
	versions   []int  // by parameter, a number that is new wherever its memory may change
	latest     int    // the greatest version so far
}

// fold rebuilds each block of k in place. It leaves k ordered and numbered.
func fold(k *ir.Kernel) {
	f := folder{
		kernel:      k,
		dominators:  k.Dominators(),
		definitions: map[expression][]definition{},
		isConstant:  analysis.Constant(k),
		versions:    make([]int, len(k.Params)),
	}
	replacements := ir.Substitution{}
	preds := k.Predecessors()
	versionsAfter := make([][]int, len(k.Blocks)) // by block ID
	for _, b := range k.Blocks {
		instrs := b.Instrs
		b.Instrs = nil
		f.block = b
		if from := preds[b.ID]; len(from) == 1 && from[0].ID < b.ID {
			copy(f.versions, versionsAfter[from[0].ID])
		} else {
			f.invalidateAll() // anything may have been written on the way to the block
		}
		for _, v := range instrs {
			replacements.Rewrite(v)
			f.noteWrites(v)
			if result := f.add(v); result != v {
				replacements[v] = result
			}
		}
		versionsAfter[b.ID] = slices.Clone(f.versions)
	}
	k.Order()
}

// noteWrites starts a new version of all the memory that may differ after v.
func (f *folder) noteWrites(v *ir.Value) {
	switch {
	case v.Op.Synchronises(), v.IsSequential():
		f.invalidateAll()
	case v.Op.WritesParam():
		f.latest++
		for param := range f.versions {
			if f.kernel.MayAlias(param, v.Param) {
				f.versions[param] = f.latest
			}
		}
	}
}

// invalidateAll starts a new version of the memory of every parameter.
func (f *folder) invalidateAll() {
	f.latest++
	for param := range f.versions {
		f.versions[param] = f.latest
	}
}

// add appends v to the block unless it is redundant. It returns
// what stands for v, which is nil for a check that always passes.
func (f *folder) add(v *ir.Value) *ir.Value {
	operands, allConstant := constantsOf(v.Args)
	switch {
	case v.Op == ir.Select && v.Args[0].Op == ir.Const:
		return choose(v.Args[0], v.Args[1], v.Args[2])
	case !allConstant:
		if simpler := f.applyIdentities(v); simpler != nil {
			return simpler
		}
	case v.Op == ir.Branch:
		target := choose(v.Args[0], v.Targets[0], v.Targets[1])
		v.Op = ir.Jump
		v.Args = nil
		v.Targets = []*ir.Block{target}
	case v.Op.IsCheck():
		if v.Passes(operands[0], operands[len(operands)-1]) {
			return nil
		}
	case v.Op == ir.Load:
		if constant := f.foldTableLoad(v); constant != nil {
			return constant
		}
	case v.Op.IsArithmetic() && v.Text != ir.Contracted: // whose result depends on the device
		// A NaN is left to be computed, since the text form has no way to spell a particular one.
		if bits := v.Eval(operands); !isNaN(v.Type, bits) {
			return f.constant(v.Type, bits)
		}
	}
	return f.share(v)
}

// constantsOf returns the bits of some values, if all of them are constants.
func constantsOf(values []*ir.Value) (bits []uint64, allConstant bool) {
	for _, v := range values {
		if v.Op != ir.Const {
			return nil, false
		}
		bits = append(bits, v.Imm)
	}
	return bits, true
}

// choose returns the alternative that a constant condition picks.
func choose[T any](condition *ir.Value, ifTrue, ifFalse T) T {
	if condition.Imm != 0 {
		return ifTrue
	}
	return ifFalse
}

func isNaN(t ir.Type, bits uint64) bool { return t.IsFloat() && math.IsNaN(t.Float(bits)) }

// constant returns a constant that can be used at the end of the block.
func (f *folder) constant(t ir.Type, bits uint64) *ir.Value {
	return f.share(&ir.Value{Op: ir.Const, Type: t, Imm: bits})
}

// share returns an instruction that equals v and dominates it. If there is none, it appends v to the block and returns that.
func (f *folder) share(v *ir.Value) *ir.Value {
	if canShare(v) {
		e := f.expressionOf(v)
		candidates := f.definitions[e]
		dominates := func(d definition) bool { return f.dominators.Dominates(d.block, f.block.ID) }
		if i := slices.IndexFunc(candidates, dominates); i >= 0 {
			return candidates[i].value
		}
		f.definitions[e] = append(candidates, definition{v, f.block.ID})
	}
	f.block.Instrs = append(f.block.Instrs, v)
	return v
}

// canShare reports whether v adds nothing to an equal instruction that has run.
// That holds of a check, since the work would have ended if the first had failed.
func canShare(v *ir.Value) bool {
	return (!v.HasEffect() || v.Op.IsCheck()) && len(v.Args) <= maxSharedArgs
}

func (f *folder) expressionOf(v *ir.Value) expression {
	e := expression{op: v.Op, typ: v.Type, memory: v.Memory, param: v.Param, text: v.Text, accumulator: v.Accumulator}
	copy(e.args[:], v.Args)
	if v.Op.HasImm() { // the Imm of a check only says whose fault it would be
		e.imm = v.Imm
	}
	if v.Op == ir.Load && !f.isConstant[v.Param] {
		e.version = f.versions[v.Param]
	}
	return e
}

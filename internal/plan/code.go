package plan

// This file holds what is known of a kernel, and of one launch of it.

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// A CodeID identifies a Code in the keys of caches. No two codes of a process ever
// have the same one, whereas a new code can have the address of one that was collected.
type CodeID uint64

var lastCodeID atomic.Uint64

// Code is a kernel in the two forms that back ends run, and what holds for all its launches.
type Code struct {
	ID     CodeID
	IR     *ir.Kernel
	Native func(*Chunk) // calls the user's own function

	// Rows is nil unless the kernel's generated file has row loops, which it returns. They do what the IR says.
	Rows func() *Rows

	// Substitute returns the code that the CPU must run in place of this, or nil while Native does what the IR says.
	// It is set only for a kernel that reads package variables, whose compiled values the IR has.
	Substitute func() *Code

	// Unchecked is set if IR looks for NaNs and infinities, and is the same code without that. Native never looks.
	Unchecked *Code
	// Types has the Go type of each passed parameter's value or elements, for a user's kernel.
	Types []reflect.Type

	Accesses     []ir.Access // by parameter
	Reductions   int         // how many of the parameters are reductions
	ResultBytes  int         // how much memory a chunk needs for their results
	Weight       int         // about the number of instructions
	Prints       bool        // it calls println
	Loops        bool        // an instruction can run twice for one index
	Synchronises bool        // its threads meet at barriers, shuffles or votes
	Sequential   bool        // it uses sync/atomic, and so may share plain data with work that runs beside it
	Waits        bool        // it uses sync/atomic, and an index may spin until another has done something
	OfLibrary    bool        // it is in one of Braid's own packages, whose lines a fault leaves out
	StoresKeyed  bool        // it is Braid's own kernel that stores the results of a reduction by key

	// These two are worked out when they are first asked for.
	General  func() *ir.Kernel         // the kernel, specialised for any launch
	Patterns func() []analysis.Pattern // by parameter

	checked func() *Code // the code for [CheckFinite]; nil if that leaves this one alone

	hasPlainFor func() bool // it has a counted loop that cannot end early
	fitted      *fitted

	reachKinds func() []reachKind // by parameter
	surveyed   func() *surveyedCode
	steering   func() steeringScalars
	stored     []storedParam

	needs   needs
	results []result     // by parameter
	keyed   []keyedParam // the reductions by key, which IR has as arrays of totals
	parts   []*Code      // the codes that were fused to make this one
}

// A result says how the host handles a reduction.
type result struct {
	offset  int                      // within the results of a chunk
	combine func(total, part []byte) // nil unless the reduction has a Combiner
}

// NewCode analyses a kernel. It takes a native combiner for each reduction that has a Combiner.
func NewCode(k *ir.Kernel, native func(*Chunk), combiners ...func(total, part []byte)) *Code {
	loaded := passes.Load(k)
	analysis.FindSubjects(loaded)
	c := newCode(loaded, native, combiners...)
	c.keyed = keyedParamsOf(k)
	c.checked = sync.OnceValue(c.newChecked)
	return c
}

// newCode is NewCode for a kernel whose checks already know which arguments they are about.
func newCode(k *ir.Kernel, native func(*Chunk), combiners ...func(total, part []byte)) *Code {
	c := &Code{
		ID:           CodeID(lastCodeID.Add(1)),
		IR:           k,
		Native:       native,
		Accesses:     analysis.Accesses(k),
		Weight:       analysis.Weight(k),
		Prints:       k.Count(ir.Print) > 0,
		Loops:        k.HasLoops(),
		Synchronises: k.Synchronises(),
		Sequential:   k.HasSequentialAtomics(),
		General:      sync.OnceValue(func() *ir.Kernel { return passes.Specialise(k, "", false) }),
		Patterns:     sync.OnceValue(func() []analysis.Pattern { return analysis.Patterns(k) }),
		fitted:       new(fitted),
		needs:        needsOf(k),
		results:      make([]result, len(k.Params)),
	}
	c.hasPlainFor = sync.OnceValue(func() bool { return hasPlainFor(k) })
	c.reachKinds = sync.OnceValue(c.findReachKinds)
	c.surveyed = sync.OnceValue(c.newSurveyedCode)
	c.steering = sync.OnceValue(c.findSteeringScalars)
	c.stored = storedParamsOf(c)
	c.Waits = c.Sequential && len(region.Of(k).Spins()) > 0
	for i, p := range k.Params {
		if p.Role != ir.Reduction {
			continue
		}
		c.results[i].offset = c.ResultBytes
		if p.Combiner != nil && len(combiners) > 0 {
			c.results[i].combine = combiners[0]
			combiners = combiners[1:]
		}
		c.Reductions++
		c.ResultBytes += (p.Size() + 7) / 8 * 8 // so that the next is aligned
	}
	return c
}

// Result returns the part of a chunk's results that belongs to a reduction.
func (c *Code) Result(results []byte, param int) []byte {
	return results[c.results[param].offset:][:c.IR.Params[param].Size()]
}

// Gather sets the targets of the launch's reductions from the results of its chunks.
func (l *Launch) Gather(results []byte) {
	for i, p := range l.Code.IR.Params {
		if p.Role != ir.Reduction {
			continue
		}
		total := l.Args[i].View.Host()[:p.Size()]
		p.SetIdentity(total)
		switch {
		case p.Combiner != nil:
			for part := range slices.Chunk(results, l.Code.ResultBytes) {
				l.Code.results[i].combine(total, l.Code.Result(part, i))
			}
		case p.IsAggregate():
			for _, f := range p.Fields {
				l.Code.gatherField(total, results, i, f)
			}
		default:
			l.Code.gatherField(total, results, i, ir.Field{Type: p.Type})
		}
	}
}

// gatherField combines one number or bool of the chunks' results for a reduction into total.
func (c *Code) gatherField(total, results []byte, param int, f ir.Field) {
	p := &c.IR.Params[param]
	wide := p.TotalType(f.Type)
	read := func(memory []byte) uint64 { return ir.Converted(wide, f.Type, f.Type.Decode(memory[f.Offset:])) }
	combined := read(total)
	for part := range slices.Chunk(results, c.ResultBytes) {
		combined = ir.Apply(p.Combine, wide, combined, read(c.Result(part, param)))
	}
	f.Type.Encode(total[f.Offset:], ir.Converted(f.Type, wide, combined))
}

// BytesOfValue returns the memory of a struct or an array that a launch passes by value. It must not be changed.
func (l *Launch) BytesOfValue(param int) []byte {
	firstWord := &l.Values[l.Args[param].Bits]
	return unsafe.Slice((*byte)(unsafe.Pointer(firstWord)), l.Code.IR.Params[param].Bytes)
}

// Disjoint reports whether no array or target that the launch writes overlaps another that it accesses.
func (l *Launch) Disjoint() bool { return l.isDisjointBut(func(int, int) bool { return false }) }

// isDisjointBut is Disjoint, except that some pairs of arguments may overlap.
func (l *Launch) isDisjointBut(mayOverlap func(i, j int) bool) bool {
	for i, a := range l.Args {
		if l.Code.Accesses[i]&ir.Writes == 0 {
			continue
		}
		for j, b := range l.Args {
			if j != i && b.View != nil && l.Code.Accesses[j] != 0 && a.View.Overlaps(b.View) && !mayOverlap(i, j) {
				return false
			}
		}
	}
	return true
}

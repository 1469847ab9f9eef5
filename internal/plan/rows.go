package plan

// This file holds a kernel's row loops, and decides which launches may use them.
//
// Row loops leave out most of the kernel's checks. So a launch may use them only if
// all of those are proved to pass, and otherwise runs the user's own function.

import (
	"slices"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend/cpu/rowloop"
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// Rows is the row loops of a kernel. They know its parameters and checks by their
// positions in the generated file's IR, which no pass of any release has touched.
type Rows struct {
	rowloop.Program
	IR *ir.Kernel
	// Checks lists the checks and panics of IR, in order.
	Checks []*ir.Value
	// Fields has those of each parameter that is a reduction.
	Fields [][]ir.Field
	// MayFail is set if the loops make some of those themselves.
	MayFail bool
	// ScratchBytes is how much memory a block or a tile needs. The first ZeroedBytes of that start as zeros.
	ScratchBytes, ZeroedBytes int

	isKept   []bool     // by value ID: the loops make that check, or come to that panic
	leftOut  *ir.Kernel // IR without those
	scalars  []ir.ScalarPlace
	steering []bool // by parameter

	verdicts launchCache[verdict]
	latest   atomic.Pointer[verdict]
}

// A verdict says whether launches may use the row loops.
type verdict struct {
	key      []int     // what those launches have in common
	unproved *ir.Value // the first check or panic that keeps them from it, or nil
}

// NewRows takes the numbers of the checks and panics that the loops have kept. It reports false if k has no such.
func NewRows(k *ir.Kernel, program rowloop.Program, kept []int) (*Rows, bool) {
	analysis.FindSubjects(k)
	r := &Rows{
		Program: program,
		IR:      k,
		Checks:  k.ChecksAndPanics(),
		MayFail: len(kept) > 0,
		isKept:  make([]bool, k.Values),
	}
	r.Fields = make([][]ir.Field, len(k.Params))
	for i, p := range k.Params {
		if p.Role == ir.Reduction {
			r.Fields[i] = p.Parts()
		}
	}
	for _, number := range kept {
		if number < 0 || number >= len(r.Checks) {
			return nil, false
		}
		r.isKept[r.Checks[number].ID] = true
	}
	r.leftOut = k.WithoutChecks(func(check *ir.Value) bool { return r.isKept[check.ID] })
	r.chooseScalars()
	return r, true
}

// chooseScalars decides which scalars a proof may rely on. It leaves out an integer
// that leads to no index, such as the number of a step, for which each launch would need a proof of its own.
func (r *Rows) chooseScalars() {
	r.scalars = analysis.SteeringScalars(r.IR)
	r.steering = analysis.Steering(r.IR)
	if r.leftOut.Count(ir.Panic) > 0 { // any branch may be what avoids it
		return
	}
	r.steering = analysis.Proving(r.IR)
	proving := analysis.ProvingScalars(r.IR)
	r.scalars = slices.DeleteFunc(r.scalars, func(place ir.ScalarPlace) bool {
		return place.Type != ir.Bool && !slices.Contains(proving, place)
	})
}

// Unproved returns a check or a panic that the loops leave out though the launch may fail there.
// It returns nil if the launch can use the loops. The answer depends on nothing but the launch.
func (r *Rows) Unproved(l *Launch) *ir.Value {
	var words [usualKeyBytes / 8]int
	key := r.appendKey(words[:0], l)
	if latest := r.latest.Load(); latest != nil && slices.Equal(latest.key, key) {
		return latest.unproved
	}
	var bytes [usualKeyBytes]byte
	found := r.verdicts.get(appendInts(bytes[:0], key...), false, func() (*verdict, int) {
		return &verdict{key: slices.Clone(key), unproved: r.findUnproved(l)}, 0
	})
	if r.latest.Load() == nil { // goroutines that took turns with it would only fight over its cache line
		r.latest.Store(found)
	}
	return found.unproved
}

// appendKey appends all that a proof of the launch depends on.
func (r *Rows) appendKey(key []int, l *Launch) []int {
	for dim := range l.Range.Rank {
		key = append(key, l.Range.Lo[dim], l.Range.Hi[dim])
	}
	if r.IR.Threaded {
		key = append(key, l.Threads[0], l.Threads[1], l.Threads[2])
	}
	for param := range l.Args {
		arg := &l.Args[param]
		if arg.View != nil {
			for dim := range r.IR.Params[param].Rank {
				key = append(key, arg.View.Extents[dim])
			}
		} else if r.steering[param] {
			key = append(key, int(arg.Bits))
		}
	}
	for _, place := range r.scalars {
		key = append(key, int(l.scalarAt(place)))
	}
	return key
}

// indicesWorthZones is the size of the least launch that repays finding its zones, which takes up to a millisecond.
const indicesWorthZones = 1 << 10

// findUnproved tries a proof over the whole range, and then the zones, which see more but take longer.
func (r *Rows) findUnproved(l *Launch) *ir.Value {
	facts := l.factsWith(r.scalars, nil, nil)
	for param := range facts.Args {
		facts.Args[param].IsOpen = !r.steering[param]
	}
	proof := analysis.Prove(r.IR, facts)
	first := slices.IndexFunc(r.Checks, func(check *ir.Value) bool { return !r.isKept[check.ID] && !proof.Passes(check) })
	if first < 0 {
		return nil
	}
	if l.Range.Size() < indicesWorthZones/l.ThreadsPerIndex() {
		return r.Checks[first]
	}
	return analysis.FirstUnproved(r.leftOut, facts)
}

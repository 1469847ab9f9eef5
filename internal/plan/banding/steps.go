package banding

// This file says which tasks can be steps, and finds the bytes that each of their rows accesses.
//
// The rows of several steps run out of order, so a step must do nothing that shows
// when it ran. It may not fault, since later work would already have begun.

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// A step is a task and its accesses. At first it has a row for each value of its outermost index.
type step struct {
	plan.BandStep
	// accesses leaves out the buffers that no step writes, and the targets of reductions.
	accesses []access
	// reaches sums those up for each buffer, once the step has its place on the ring.
	reaches []reach
}

func (s *step) size() int { return s.Rows * s.RowSize }

// An access says that each row r of a step, from first to last, may use the bytes of a buffer from lo+r×stride to hi+r×stride.
// Every bound is included.
type access struct {
	buffer         *plan.Buffer
	writes         bool
	first, last    int
	lo, hi, stride int
	// planeRows is 0, unless the rows lie in one of several planes, as in f.At(q, y, x). It is then the rows of each.
	planeRows int
}

// bytes returns the first and the last byte that any row may use.
func (a *access) bytes() (lo, hi int) {
	atFirst, atLast := a.first*a.stride, a.last*a.stride
	return a.lo + min(atFirst, atLast), a.hi + max(atFirst, atLast)
}

// findSteps sets the steps of each phase. The parts of a fused launch are steps of their own, which take turns on a band as they would on a chunk.
func (d *draft) findSteps() error {
	for _, nodes := range d.nodes {
		var steps []*step
		for _, n := range nodes {
			steps = append(steps, stepsOf(n)...)
		}
		if len(steps) == 0 || len(steps) > d.limits.MaxSteps {
			return fmt.Errorf("it must have from 1 to %d kernels, copies and fills", d.limits.MaxSteps)
		}
		d.phases = append(d.phases, steps)
	}

	isWritten := map[*plan.Buffer]bool{}
	for _, s := range d.steps() {
		if err := d.findAccesses(s); err != nil {
			return fmt.Errorf("%v %w", s, err)
		}
		for _, a := range s.accesses {
			isWritten[a.buffer] = isWritten[a.buffer] || a.writes
		}
	}
	for _, s := range d.steps() {
		s.accesses = slices.DeleteFunc(s.accesses, func(a access) bool { return !isWritten[a.buffer] })
	}
	return nil
}

// steps returns those of every phase.
func (d *draft) steps() []*step { return slices.Concat(d.phases...) }

func stepsOf(n plan.Node) (steps []*step) {
	if n.Task == nil {
		return nil
	}
	l, isLaunch := n.Task.(*plan.Launch)
	if !isLaunch || l.Parts == nil {
		return []*step{{BandStep: plan.BandStep{Task: n.Task, Site: n.Site}}}
	}
	for _, part := range l.Parts {
		steps = append(steps, stepsOf(plan.Node{Task: part.Launch, Site: part.Site})...)
	}
	return steps
}

// findAccesses sets a step's rows and accesses. Its error is the rest of a sentence that starts with the step.
func (d *draft) findAccesses(s *step) error {
	switch t := s.Task.(type) {
	case *plan.Launch:
		return d.findLaunchAccesses(s, t)
	case *plan.Copy:
		s.accesses = []access{accessOfView(t.Dst, true), accessOfView(t.Src, false)}
		return s.setRows(t.Dst.Box())
	case *plan.Fill:
		s.accesses = []access{accessOfView(t.Dst, true)}
		return s.setRows(t.Dst.Box())
	}
	return errors.New("is no kernel, copy or fill; move it to an outer loop")
}

func (s *step) setRows(indices plan.Box) error {
	if indices.Size() == 0 {
		return errors.New("is empty")
	}
	s.Rows = 1
	if indices.Rank > 0 {
		s.Rows = indices.Extent(0)
	}
	s.RowSize = indices.Size() / s.Rows
	return nil
}

// accessOfView returns the access of a copy or a fill.
func accessOfView(v *plan.View, writes bool) access {
	a := access{buffer: v.Buffer, writes: writes, lo: v.Offset}
	if v.Rank > 0 {
		a.last = v.Extents[0] - 1
		a.stride = v.Strides[0]
	}
	a.hi = a.lo + v.Span() - 1 - a.last*a.stride
	return a
}

func (d *draft) findLaunchAccesses(s *step, l *plan.Launch) error {
	if err := s.setRows(l.Range); err != nil {
		return err
	}
	if err := checkKernel(l); err != nil {
		return err
	}
	zones := d.Zones(l)
	mayFault := func(z analysis.Zone) bool { return z.Unproved != nil || z.Fails }
	if zones == nil || slices.ContainsFunc(zones, mayFault) {
		return errors.New("may fault; keep its indices in range with min and max")
	}
	for i := range zones {
		for j := range zones[i].Accesses {
			a, ok := accessInZone(l, &zones[i], &zones[i].Accesses[j])
			if !ok {
				return errors.New("has indices that are too large to follow")
			}
			s.accesses = append(s.accesses, a)
		}
	}
	return nil
}

// checkKernel returns an error unless all that a launch does, if it does not fault, is in its zones and in exact reductions.
func checkKernel(l *plan.Launch) error {
	code := l.Code
	switch {
	case code.IR.Threaded:
		return errors.New("takes a kernel.Thread")
	case l.Prefix != nil:
		return errors.New("runs over a Prefix")
	case code.Prints:
		return errors.New("prints")
	case code.IR.Count(ir.Atomic) > 0 || code.StoresKeyed:
		return errors.New("has atomics or a reduction by key")
	case code.IR.MayGrowSlices():
		return errors.New("appends to a slice") // Go then copies elements that the IR does not read
	case code.Loops && code.General().HasLoops():
		return errors.New("has a loop; give that a short, constant count, so that it is unrolled")
	case slices.ContainsFunc(code.IR.Params, dependsOnGrouping):
		return errors.New("has a reduction of floats or structs, whose result could then depend on the number of cores")
	}
	return nil
}

// dependsOnGrouping reports whether a parameter is a reduction whose bits may depend on which indices are
// combined first. Even for the minimum of floats, that decides which NaN it is.
func dependsOnGrouping(p ir.Param) bool {
	isExact := p.Combiner == nil && !p.IsAggregate() && (p.Type.IsInt() || p.Type == ir.Bool)
	return p.Role == ir.Reduction && !isExact
}

// accessInZone turns the indices of an access into bytes. It fails if their arithmetic could overflow.
func accessInZone(l *plan.Launch, zone *analysis.Zone, indexed *analysis.Access) (a access, ok bool) {
	// This leaves room to add up a few such numbers.
	const maxMagnitude = plan.MaxSize / 4

	param := indexed.Instr.Param
	view := l.Args[param].View
	a = access{buffer: view.Buffer, writes: indexed.Instr.Op != ir.Load, lo: view.Offset, hi: view.Offset + view.Elem - 1}
	if l.Range.Rank > 0 {
		a.first = zone.Lo[0] - l.Range.Lo[0]
		a.last = zone.Hi[0] - l.Range.Lo[0] - 1
	}
	// The zone's other indices, at the launch's first row.
	firstRow := analysis.Zone{Lo: zone.Lo, Hi: zone.Hi}
	firstRow.Lo[0] = l.Range.Lo[0]
	firstRow.Hi[0] = l.Range.Lo[0] + 1

	magnitude := 0.0
	for dim, operand := range indexed.Operands[:l.Code.IR.Params[param].Rank] {
		stride := view.Strides[dim]
		least, greatest := operand.Over(&firstRow)
		a.lo += least * stride
		a.hi += greatest * stride
		a.stride += operand.Scale[0] * stride
		if operand.Scale[0] == 1 && dim > 0 && stride > 0 {
			a.planeRows = view.Strides[dim-1] / stride
		}
		magnitude += magnitudeOf(operand, l.Range) * float64(stride)
	}
	return a, magnitude < maxMagnitude
}

// magnitudeOf bounds the sum of an operand's terms, whatever their signs, at any index of a range.
func magnitudeOf(operand analysis.Affine, indices plan.Box) float64 {
	larger := func(a, b int) float64 { return max(math.Abs(float64(a)), math.Abs(float64(b))) }
	total := larger(operand.Min, operand.Max)
	for dim, scale := range operand.Scale {
		total += math.Abs(float64(scale)) * larger(indices.Lo[dim], indices.Hi[dim])
	}
	return total
}

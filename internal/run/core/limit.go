package core

// This file bounds ops. They share parts, so a few dozen calls can describe one
// that no machine could walk. Each op therefore carries its measure, which it
// gets from those of its parts without looking inside them.

import (
	"cmp"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// The limits of docs/limits.md.
const (
	maxSize     = 4_000_000
	maxNesting  = 128
	maxSeqDepth = 100_000
)

var (
	errTooManyOps = errs.Invalid("the work has more than %d ops and edges, counting each use of a shared part; use Repeat or a loop, or submit it in pieces", maxSize)
	errTooNested  = errs.Invalid("branches, loops, graphs and names are nested more than %d deep", maxNesting)
	errSeqTooDeep = errs.Invalid("calls of Seq are nested more than %d deep; gather the ops in a slice and call Seq once", maxSeqDepth)
)

// A measure says how large an op is. Each part stops growing just past its limit, so none
// overflows. The zero measure is that of an op without parts.
type measure struct {
	within   int32 // the ops and edges inside it
	seqDepth int32 // how deeply its sequences are nested
	nesting  int16 // how deeply its branches, loops, graphs and names are nested
}

// with returns the measure of an op that has one more part.
func (m measure) with(part measure) measure {
	return measure{
		within:   min(m.within+part.within+1, maxSize),
		seqDepth: max(m.seqDepth, part.seqDepth),
		nesting:  max(m.nesting, part.nesting),
	}
}

// nested returns the measure with one more level of nesting.
func (m measure) nested() measure {
	m.nesting = min(m.nesting, maxNesting) + 1
	return m
}

// around returns the measure of t, whose parts together have m.
func (m measure) around(t plan.Task) measure {
	switch t := t.(type) {
	case plan.Seq:
		m.seqDepth = min(m.seqDepth, maxSeqDepth) + 1
	case *plan.Graph:
		for _, n := range t.Nodes {
			m.within = int32(min(int(m.within)+len(n.Deps), maxSize))
		}
		return m.nested()
	case *plan.Named, *plan.Branch, *plan.Loop:
		return m.nested()
	}
	return m
}

// limited fails an op that is past a limit, and keeps nothing of it but its records of events.
func (op Op) limited() Op {
	err := op.measure.check()
	if err == nil {
		return op
	}
	refused := Op{err: cmp.Or(op.err, err), measure: op.measure}
	if op.hasSignals {
		refused.task = recordsIn(op.task)
		refused.hasSignals = refused.task != nil
	}
	return refused
}

// check returns an error if the measure is past a limit.
func (m measure) check() error {
	switch {
	case m.nesting > maxNesting:
		return errTooNested
	case m.seqDepth > maxSeqDepth:
		return errSeqTooDeep
	}
	return CheckSize(int(m.within) + 1)
}

// CheckSize returns an error if one op cannot have so many ops and edges.
func CheckSize(size int) error {
	if size > maxSize {
		return errTooManyOps
	}
	return nil
}

// measureOf walks t, which must be made from ops that are within the limits.
func measureOf(t plan.Task) (m measure) {
	eachPart(t, func(part plan.Task) { m = m.with(measureOf(part)) })
	return m.around(t)
}

// eachPart visits the tasks of the ops that t was made from.
func eachPart(t plan.Task, visit func(plan.Task)) {
	switch t := t.(type) {
	case plan.Seq:
		for _, part := range t {
			visit(part)
		}
	case *plan.Named:
		visit(t.Task)
	case *plan.Choice:
		visit(t.OnGPU)
		visit(t.OnCPU)
	case *plan.Graph:
		for _, n := range t.Nodes {
			visit(n.Task)
		}
	case *plan.Branch:
		for _, c := range t.Cases {
			eachPart(c, visit)
		}
	case *plan.Loop:
		eachPart(t.Body, visit)
	}
}

// recordsIn returns a task with one record of each event that t records, or nil if there is none.
func recordsIn(t plan.Task) plan.Task {
	search := recordSearch{
		seenTasks:  map[plan.Task]bool{},
		seenSeqs:   map[*plan.Task]int{},
		seenEvents: map[plan.Event]bool{},
	}
	search.visit(t)
	if search.records == nil {
		return nil
	}
	return search.records
}

// A recordSearch looks at a shared part only once, so it ends even for a task that is far past the limits.
type recordSearch struct {
	records    plan.Seq
	seenTasks  map[plan.Task]bool
	seenSeqs   map[*plan.Task]int // by first element, since a slice cannot be a key: the longest that starts there
	seenEvents map[plan.Event]bool
}

func (s *recordSearch) visit(t plan.Task) {
	switch t := t.(type) {
	case plan.Seq:
		if len(t) == 0 || s.seenSeqs[&t[0]] >= len(t) {
			return
		}
		s.seenSeqs[&t[0]] = len(t)
	case *plan.Named, *plan.Choice, *plan.Graph, *plan.Branch, *plan.Loop:
		if s.seenTasks[t] {
			return
		}
		s.seenTasks[t] = true
	case *plan.Signal:
		if !t.Wait && !s.seenEvents[t.Event] {
			s.seenEvents[t.Event] = true
			s.records = append(s.records, t)
		}
	}
	eachPart(t, s.visit)
}

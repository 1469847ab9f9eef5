package core

// This file bounds ops. They share parts, so a few dozen calls can describe one
// that no machine could walk. Each op therefore carries its measure, which it
// gets from those of its parts without looking inside them.

import (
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

// A measure stops growing just past each limit. Zero is that of an op without parts.
type measure struct {
	within   int32 // ops and edges
	seqDepth int32
	nesting  int16
}

// with returns the measure of an op that has one more part.
func (m measure) with(part measure) measure {
	return measure{min(m.within+part.within+1, maxSize), max(m.seqDepth, part.seqDepth), max(m.nesting, part.nesting)}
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
		m.nesting = min(m.nesting, maxNesting) + 1
	case *plan.Named, *plan.Branch, *plan.Loop:
		m.nesting = min(m.nesting, maxNesting) + 1
	}
	return m
}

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

// recordsIn returns a task with one record of each event that t records, or nil
// if there is none. It looks at a shared part only once.
func recordsIn(t plan.Task) plan.Task {
	var (
		records plan.Seq
		tasks   = map[plan.Task]bool{}
		seqs    = map[*plan.Task]int{} // the longest that starts there
		events  = map[plan.Event]bool{}
		search  func(plan.Task)
	)
	search = func(t plan.Task) {
		switch t := t.(type) {
		case plan.Seq:
			if len(t) == 0 || seqs[&t[0]] >= len(t) {
				return
			}
			seqs[&t[0]] = len(t)
		case *plan.Named, *plan.Graph, *plan.Branch, *plan.Loop:
			if tasks[t] {
				return
			}
			tasks[t] = true
		case *plan.Signal:
			if !t.Wait && !events[t.Event] {
				events[t.Event], records = true, append(records, t)
			}
		}
		eachPart(t, search)
	}
	if search(t); records == nil {
		return nil
	}
	return records
}

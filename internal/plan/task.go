// Package plan describes work as an inert graph of tasks, and infers the edges
// between tasks from what they access. It knows no back end.
//
// Users' ops are trees of tasks, shared and never modified. [Lower] flattens one
// into the graph that is run.
package plan

import (
	"context"
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
)

// A Task is one of the types in this package. A nil Task does nothing.
//
// A task's field Made is the user's call that made its op. It is 0 if Braid made the task.
type Task interface{ isTask() }

// A Launch runs a kernel for each index of Range.
type Launch struct {
	Code  *Code
	Range Box   // or, if the kernel takes a thread, the blocks in z, y and x
	Args  []Arg // by parameter

	Threads [3]int   // of a block, in x, y and z
	Values  []uint64 // the memory of aggregates that are passed by value

	Made errs.Site

	Parts []Stage // the launches that were fused to make this one
}

// An Arg is an array, the bits of a scalar in canonical form, or where an aggregate starts in Values.
type Arg struct {
	View *View
	Bits uint64
}

// A Copy moves elements between views of one shape that do not overlap.
type Copy struct {
	Dst, Src *View
	Made     errs.Site
}

// A Fill sets every element of a view.
type Fill struct {
	Dst   *View
	Value []byte
	Made  errs.Site

	// Implicit says that this is how a temporary starts zeroed, and not an op of the user's.
	Implicit bool
}

// A Transfer moves elements between a view and a Go slice of as many.
type Transfer struct {
	View     *View
	Slice    []byte
	Download bool
	Made     errs.Site

	// If Only is not nil, the slice runs from the view's first element to its last with the view's
	// gaps, and only these boxes of the buffer move. An upload zeroes the rest of the view.
	Only []Box
}

// A Host calls a Go function. With a View it passes a copy of the elements,
// which it writes back if Update is set. Without one it is a barrier.
type Host struct {
	Func   func(context.Context, []byte) error
	View   *View
	Update bool
	Brief  bool // the function is Braid's own, and waits for nothing
	Made   errs.Site
}

// A Signal records an event or waits for it. It is a barrier.
type Signal struct {
	Event Event
	Wait  bool
	Made  errs.Site
}

// An Event is whatever the runtime uses for one. Plans only carry it.
type Event interface{ IsEvent() }

// A Seq runs tasks as if in order. Lower replaces it with edges.
type Seq []Task

// A Named gives a task a name for errors. Lower puts the name in the sites of nodes.
type Named struct {
	Name string
	Task Task
}

// A Graph is tasks with edges. Each node comes after those that it depends on.
type Graph struct{ Nodes []Node }

// A Node is a task in a graph.
type Node struct {
	Task Task
	Deps []int
	Site errs.Site // 0 for that of the enclosing node
}

// A Branch runs the case that an integer or bool selects, if there is one.
type Branch struct {
	Selector *View
	Signed   bool
	Boolean  bool // whether it came from an If
	Cases    []*Graph
	Made     errs.Site
}

// A Loop runs Body while Cond is true, or Count times, at least once, if Cond is nil.
type Loop struct {
	Cond      *View
	TestFirst bool
	Count     int
	Body      *Graph
	Made      errs.Site
}

func (*Launch) isTask()   {}
func (*Copy) isTask()     {}
func (*Fill) isTask()     {}
func (*Transfer) isTask() {}
func (*Host) isTask()     {}
func (*Signal) isTask()   {}
func (Seq) isTask()       {}
func (*Named) isTask()    {}
func (*Graph) isTask()    {}
func (*Branch) isTask()   {}
func (*Loop) isTask()     {}

// Greatest returns the greatest selector, read as unsigned, that selects a case.
func (b *Branch) Greatest() uint64 {
	greatest := uint64(len(b.Cases) - 1)
	if b.Signed {
		return min(greatest, 1<<(8*b.Selector.Elem-1)-1)
	}
	return greatest
}

// GraphOf returns the graph whose only node is t.
func GraphOf(t Task) *Graph { return &Graph{Nodes: []Node{{Task: t}}} }

// Walk calls visit for t and every task within it, each before its parts.
func Walk(t Task, visit func(Task)) {
	visit(t)
	switch t := t.(type) {
	case Seq:
		for _, part := range t {
			Walk(part, visit)
		}
	case *Named:
		Walk(t.Task, visit)
	case *Graph:
		for _, n := range t.Nodes {
			Walk(n.Task, visit)
		}
	case *Branch:
		for _, c := range t.Cases {
			Walk(c, visit)
		}
	case *Loop:
		Walk(t.Body, visit)
	case *Folded:
		for _, s := range t.Stages {
			visit(s.Launch)
		}
	case *Persistent:
		for _, s := range slices.Concat(t.Phases...) {
			visit(s.Launch)
		}
	}
}

// Contains reports whether t or any task within it is a T.
func Contains[T Task](t Task) (found bool) {
	Walk(t, func(part Task) {
		if _, ok := part.(T); ok {
			found = true
		}
	})
	return found
}

// WalkSeq calls visit for each task of a sequence, in order, with its name. It
// looks inside sequences and names, and leaves out what is nil.
func WalkSeq(t Task, name string, visit func(t Task, name string)) {
	switch t := t.(type) {
	case nil:
	case Seq:
		for _, part := range t {
			WalkSeq(part, name, visit)
		}
	case *Named:
		WalkSeq(t.Task, errs.JoinNames(name, t.Name), visit)
	default:
		visit(t, name)
	}
}

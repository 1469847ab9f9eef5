// Package plan describes work as an inert graph of tasks, and infers the edges
// between tasks from what they access. It knows no back end.
//
// Users' ops are trees of tasks, shared and never modified. [Lower] flattens one
// into the graph that is run. The files go by topic:
//
//	tasks                    task.go, choice.go, foreign.go, compound.go, blocked.go, banded.go, transfer.go; walk.go and rebind.go go through them
//	kernels                  code.go, facts.go, chunk.go, prefix.go, keyed.go, fused.go, needs.go
//	other code for a kernel  finite.go, substitute.go
//	Braid's own kernels      builtin.go, builtincode.go, nextpass.go
//	memory                   buffer.go, view.go, reshape.go, overlap.go; box.go, boxes.go, boxset.go, viewset.go, cover.go
//	what a task accesses     use.go by views; footprint.go, reach.go and certain.go by elements; launchcache.go
//	edges from accesses      infer.go, history.go
//	from a tree to a plan    lower.go, site.go; layout.go gives temporaries memory
//	graphs                   graph.go, partition.go, chain.go, conditionals.go, verify.go, title.go, describe.go
//	races in users' graphs   check.go, areas.go, ancestry.go
//	races within a launch    selfrace.go
//	what a Temp means        tempuse.go, update.go, leftover.go, captured.go, scratch.go, tempgroup.go
package plan

import (
	"context"

	"github.com/braid-gpu/braid/internal/errs"
)

// A Task is one of the types in this package. A nil Task does nothing.
//
// A task's field Made is the user's call that made its op. It is 0 if Braid made the task.
type Task interface{ isTask() }

// A Launch runs a kernel for each index of Range.
type Launch struct {
	Code  *Code
	Range Box   // the indices, or for a kernel that takes a thread the blocks in z, y and x
	Args  []Arg // by parameter

	Prefix *Prefix // nil unless a count on the device says how many of the indices run

	Threads [3]int   // the size of a block in x, y and z, for a kernel that takes a thread
	Values  []uint64 // the memory of aggregates that are passed by value

	Made errs.Site

	Parts []Part // the launches that were fused to make this one
}

// A Part is one of the launches that were fused to make another.
type Part struct {
	Stage
	// At is nil if every part runs at every index of the fused launch. Otherwise it holds those
	// indices at which this one runs. They are the part's own, unless it has only one.
	At *Box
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
	Download bool // the elements go from the view to the slice
	Made     errs.Site

	// If Only is not nil, the slice runs from the view's first element to its last, gaps
	// included, and only the selected bytes move. An upload zeroes the rest of the view.
	Only *Selection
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
	Wait  bool // it waits for the event, and does not record it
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
	Deps []int     // the positions of the nodes that it directly follows
	Site errs.Site // the line that errors name, or 0 for that of the enclosing node
}

// A Branch runs the case that an integer or bool selects, if there is one.
type Branch struct {
	Selector *View
	Signed   bool // the selector is a signed integer
	Boolean  bool // the selector is a bool, as the branch came from an If
	Cases    []*Graph
	Made     errs.Site
}

// A Loop runs Body while Cond is true, or Count times, at least once, if Cond is nil.
type Loop struct {
	Cond      *View
	TestFirst bool // Cond is tested before the first pass too
	Count     int
	Body      *Graph
	Made      errs.Site
	// Number is nil, or an int that holds the number of the pass, from 0, whenever a task of Body loads it.
	Number *View
}

// A Stamp has a device log its time together with a word, which is not 0. Only tracing makes them.
type Stamp struct{ Word uint64 }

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
func (*Stamp) isTask()    {}

// Greatest returns the greatest selector, read as unsigned, that selects a case.
func (b *Branch) Greatest() uint64 {
	greatest := uint64(len(b.Cases) - 1)
	if b.Signed {
		signBit := uint64(1) << (8*b.Selector.Elem - 1)
		return min(greatest, signBit-1)
	}
	return greatest
}

// GraphOf returns the graph whose only node is t.
func GraphOf(t Task) *Graph { return &Graph{Nodes: []Node{{Task: t}}} }

package plan

// This file infers the edges that make tasks behave as if they ran in order. A
// task follows the last writer of each element that it uses, and a writer also
// follows the readers since then. A barrier follows, and precedes, everything.
//
//	0: a = …
//	1: b = f(a)      follows 0
//	2: c = g(a)      follows 0
//	3: a = …         follows 0, 1 and 2
//
// A kernel uses the elements that its launch can reach (reach.go), and any other task all of each view.

import (
	"maps"
	"math"
	"slices"
	"unsafe"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// These buffers represent what tasks share besides arrays.
var (
	// goMemory is all Go slices, indexed by the address of each byte.
	goMemory = &Buffer{Shape: Box{Rank: 1, Lo: [ir.MaxRank]int{math.MinInt}, Hi: [ir.MaxRank]int{math.MaxInt}}}
	// printedLines is the output of println.
	printedLines = new(Buffer)
)

// A claim is a task's access to a box of a buffer.
type claim struct {
	buffer *Buffer
	box    Box
	writes bool
}

// isWholeFrom reports whether the claim covers the buffer in every dimension from dim on.
func (c *claim) isWholeFrom(dim int) bool {
	shape := &c.buffer.Shape
	for ; dim < shape.Rank; dim++ {
		if c.box.Lo[dim] != shape.Lo[dim] || c.box.Hi[dim] != shape.Hi[dim] {
			return false
		}
	}
	return true
}

// sliceClaim returns the claim of a transfer to its Go slice, unless that is empty.
func (t *Transfer) sliceClaim() (c claim, ok bool) {
	box := Box{Rank: 1}
	box.Lo[0] = int(uintptr(unsafe.Pointer(unsafe.SliceData(t.Slice))))
	box.Hi[0] = box.Lo[0] + len(t.Slice)
	return claim{buffer: goMemory, box: box, writes: t.Download}, len(t.Slice) > 0
}

func (c claim) conflictsWith(other claim) bool {
	return c.buffer == other.buffer && (c.writes || other.writes) && c.box.Overlaps(other.box)
}

// Conflict returns a use by each of two tasks that keeps them from running at
// once. It explains every inferred edge, except those that are due to a barrier,
// a Go slice or printing, or that lead to or from an empty task.
func Conflict(first, second Task) (byFirst, bySecond Use, found bool) {
	byFirst, bySecond, found = conflict(first, second, byElements)
	if !found && (Contains[*Loop](first) || Contains[*Loop](second)) {
		return conflict(first, second, byViews)
	}
	return byFirst, bySecond, found
}

func conflict(first, second Task, p precision) (byFirst, bySecond Use, found bool) {
	finder := claimFinder{precision: p}
	Uses(first, func(u Use) {
		for _, earlier := range finder.appendClaims(nil, &u) {
			if found {
				return
			}
			Uses(second, func(v Use) {
				mayConflict := !found && v.View.Buffer == earlier.buffer
				if mayConflict && slices.ContainsFunc(finder.appendClaims(nil, &v), earlier.conflictsWith) {
					byFirst, bySecond = u, v
					found = true
				}
			})
		}
	})
	return byFirst, bySecond, found
}

// A Tracker is told of tasks in program order, and says which earlier ones each
// must follow. Its caller numbers them, in ascending order from 0 or more.
//
// For each task, call Claim, ClaimUse or ClaimAll as needed, then Deps, then Add.
// The time that takes is bounded on average, however many tasks came before.
type Tracker struct {
	newJoin   func(deps []int) int
	precision precision

	histories map[*Buffer]*history
	leaves    map[int]struct{} // the tasks that none follows
	barrier   int              // the latest task that was a barrier, or none

	// These are about the current task.
	claims    []claim
	isBarrier bool
	deps      []int
}

// NewTracker takes a function that adds an empty task after some others, which
// it may keep, and returns its number.
func NewTracker(join func(deps []int) int) *Tracker {
	return &Tracker{newJoin: join, histories: map[*Buffer]*history{}, leaves: map[int]struct{}{}, barrier: none}
}

// Hurry says that the tasks will run once, so that their order is not worth much time. Their edges may then be more than they must.
func (tr *Tracker) Hurry() { tr.precision = byElementsInHurry }

// Claim says that the current task does all that t does. If that holds a loop, it claims all of
// each view, since the optimiser may have the loop copy or trade whole arrays.
func (tr *Tracker) Claim(t Task) {
	finder := claimFinder{precision: tr.precision}
	if _, isLaunch := t.(*Launch); !isLaunch && Contains[*Loop](t) {
		finder.precision = byViews
	}
	Walk(t, func(part Task) {
		OwnUses(part, func(u Use) { tr.claims = finder.appendClaims(tr.claims, &u) })
		switch part := part.(type) {
		case *Launch:
			if part.Code.Prints {
				tr.claims = append(tr.claims, claim{buffer: printedLines, writes: true})
			}
		case *Transfer:
			if c, ok := part.sliceClaim(); ok {
				tr.claims = append(tr.claims, c)
			}
		case *Host:
			tr.isBarrier = tr.isBarrier || part.View == nil
		case *Signal:
			tr.isBarrier = true
		}
	})
}

// ClaimUse says that the current task uses a view.
func (tr *Tracker) ClaimUse(u Use) {
	finder := claimFinder{precision: tr.precision}
	tr.claims = finder.appendClaims(tr.claims, &u)
}

// ClaimAll makes the current task a barrier.
func (tr *Tracker) ClaimAll() { tr.isBarrier = true }

// Deps returns what the current task must follow, in ascending order. The slice
// is valid until the next call, and must not be changed.
func (tr *Tracker) Deps() []int {
	tr.deps = tr.deps[:0]
	if tr.isBarrier {
		tr.claims = nil
		tr.deps = slices.AppendSeq(tr.deps, maps.Keys(tr.leaves))
	}
	for i := range tr.claims {
		c := &tr.claims[i]
		h := tr.histories[c.buffer]
		if h == nil {
			continue
		}
		tr.coarsen(h, &c.box)
		h.root.eachCell(&c.box, 0, func(cell *slab) bool {
			tr.deps = append(tr.deps, cell.writer)
			if c.writes {
				tr.deps = append(tr.deps, cell.readers...)
			}
			return true
		})
	}
	tr.deps = distinctTasks(tr.deps)

	// A barrier clears the histories, so any task that is found there already follows it.
	if len(tr.deps) == 0 && tr.barrier != none {
		tr.deps = append(tr.deps, tr.barrier)
	}
	return tr.deps
}

// Add gives the current task its number.
func (tr *Tracker) Add(task int) {
	tr.addLeaf(task, tr.deps)
	if tr.isBarrier {
		clear(tr.histories)
		tr.barrier = task
		tr.isBarrier = false
	}
	for i := range tr.claims {
		c := &tr.claims[i]
		h := tr.histories[c.buffer]
		if h == nil {
			h = &history{root: slab{writer: none}}
			tr.histories[c.buffer] = h
		}
		tr.noteClaim(h, &h.root, c, 0, task)
		if h.root.isCell() {
			h.cellsMade = 0
		}
	}
	clear(tr.claims)
	tr.claims = tr.claims[:0]
}

// Forget frees the memory spent on tasks that nothing need follow any more. If
// ended is true of a task, it must be of all that the task follows.
func (tr *Tracker) Forget(ended func(task int) bool) {
	maps.DeleteFunc(tr.leaves, func(task int, _ struct{}) bool { return ended(task) })
	maps.DeleteFunc(tr.histories, func(_ *Buffer, h *history) bool {
		allEnded := true
		h.root.eachCell(&everywhere, 0, func(cell *slab) bool {
			cell.readers = slices.DeleteFunc(cell.readers, ended)
			allEnded = allEnded && len(cell.readers) == 0 && (cell.writer == none || ended(cell.writer))
			return true
		})
		return allEnded
	})
}

// addLeaf notes a new task, which nothing follows yet, and the tasks that it follows.
func (tr *Tracker) addLeaf(task int, deps []int) {
	for _, d := range deps {
		delete(tr.leaves, d)
	}
	tr.leaves[task] = struct{}{}
}

// join returns one task that stands for several, or none if there are none.
func (tr *Tracker) join(tasks []int) int {
	tasks = distinctTasks(tasks)
	switch len(tasks) {
	case 0:
		return none
	case 1:
		return tasks[0]
	}
	task := tr.newJoin(tasks)
	tr.addLeaf(task, tasks)
	return task
}

// distinctTasks is [SortedSet] for a list that may hold none, which it leaves out.
func distinctTasks(tasks []int) []int {
	tasks = SortedSet(tasks)
	if len(tasks) > 0 && tasks[0] == none {
		return slices.Delete(tasks, 0, 1)
	}
	return tasks
}

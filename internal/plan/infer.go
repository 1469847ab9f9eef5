package plan

// This file infers the edges that make tasks behave as if they ran in order. A
// task follows the last writer of each element that it uses, and a writer also
// follows the readers since then. A barrier follows, and precedes, everything.

import (
	"maps"
	"math"
	"slices"
	"unsafe"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// Stand-ins for what tasks share besides arrays.
var (
	goMemory = &Buffer{Shape: Box{Rank: 1, Lo: [ir.MaxRank]int{math.MinInt}, Hi: [ir.MaxRank]int{math.MaxInt}}} // by address
	output   = new(Buffer)                                                                                      // printed lines
)

// A claim is a task's access to a box of a buffer.
type claim struct {
	buffer *Buffer
	box    Box
	writes bool
}

// whole reports whether the claim covers the buffer in every dimension from dim on.
func (c *claim) whole(dim int) bool {
	for shape := &c.buffer.Shape; dim < shape.Rank; dim++ {
		if c.box.Lo[dim] != shape.Lo[dim] || c.box.Hi[dim] != shape.Hi[dim] {
			return false
		}
	}
	return true
}

func claimOf(u Use) (c claim, ok bool) {
	if u.Access == 0 || u.View.Len() == 0 {
		return c, false
	}
	return claim{u.View.Buffer, u.View.Bounds(), u.Access&ir.Writes != 0}, true
}

func (t *Transfer) sliceClaim() (c claim, ok bool) {
	box := Box{Rank: 1}
	box.Lo[0] = int(uintptr(unsafe.Pointer(unsafe.SliceData(t.Slice))))
	box.Hi[0] = box.Lo[0] + len(t.Slice)
	return claim{goMemory, box, t.Download}, len(t.Slice) > 0
}

// Conflict returns a use by each of two tasks that keeps them from running at
// once. It explains every inferred edge, except those that are due to a barrier,
// a Go slice or printing, or that lead to or from an empty task.
func Conflict(first, second Task) (a, b Use, found bool) {
	Uses(first, func(u Use) {
		c, ok := claimOf(u)
		if !ok || found {
			return
		}
		Uses(second, func(v Use) {
			if d, ok := claimOf(v); ok && !found && c.buffer == d.buffer && (c.writes || d.writes) && c.box.Overlaps(d.box) {
				a, b, found = u, v, true
			}
		})
	})
	return a, b, found
}

// A Tracker is told of tasks in program order, and says which earlier ones each
// must follow. Its caller numbers them, in ascending order from 0 or more.
//
// For each task, call Claim, ClaimUse or ClaimAll as needed, then Deps, then Add.
// The time that takes is bounded on average, however many tasks came before.
type Tracker struct {
	newJoin func(deps []int) int

	histories map[*Buffer]*history
	leaves    map[int]struct{} // the tasks that none follows
	barrier   int              // the latest

	// About the current task.
	claims    []claim
	isBarrier bool
	deps      []int
}

// NewTracker takes a function that adds an empty task after some others, which
// it may keep, and returns its number.
func NewTracker(join func(deps []int) int) *Tracker {
	return &Tracker{newJoin: join, histories: map[*Buffer]*history{}, leaves: map[int]struct{}{}, barrier: none}
}

// Claim says that the current task does all that t does.
func (tr *Tracker) Claim(t Task) {
	Walk(t, func(part Task) {
		OwnUses(part, tr.ClaimUse)
		switch part := part.(type) {
		case *Launch:
			if part.Code.Prints {
				tr.claims = append(tr.claims, claim{buffer: output, writes: true})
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
	if c, ok := claimOf(u); ok {
		tr.claims = append(tr.claims, c)
	}
}

// ClaimAll makes the current task a barrier.
func (tr *Tracker) ClaimAll() { tr.isBarrier = true }

// Deps returns what the current task must follow, in ascending order. The slice
// is valid until the next call, and must not be changed.
func (tr *Tracker) Deps() []int {
	tr.deps = tr.deps[:0]
	if tr.isBarrier {
		tr.claims, tr.deps = nil, slices.AppendSeq(tr.deps, maps.Keys(tr.leaves))
	}
	for i := range tr.claims {
		c := &tr.claims[i]
		h := tr.histories[c.buffer]
		if h == nil {
			continue
		}
		tr.coarsen(h, &c.box)
		h.root.cells(&c.box, 0, func(cell *zone) bool {
			if tr.deps = append(tr.deps, cell.writer); c.writes {
				tr.deps = append(tr.deps, cell.readers...)
			}
			return true
		})
	}
	if tr.deps = distinct(tr.deps); len(tr.deps) == 0 && tr.barrier != none {
		tr.deps = append(tr.deps, tr.barrier)
	}
	return tr.deps
}

// Add gives the current task its number.
func (tr *Tracker) Add(task int) {
	tr.follow(task, tr.deps)
	if tr.isBarrier {
		clear(tr.histories)
		tr.barrier, tr.isBarrier = task, false
	}
	for i := range tr.claims {
		c := &tr.claims[i]
		h := tr.histories[c.buffer]
		if h == nil {
			h = &history{root: zone{writer: none}}
			tr.histories[c.buffer] = h
		}
		if tr.note(h, &h.root, c, 0, task); h.root.parts == nil {
			h.cells = 0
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
		over := true
		h.root.cells(&everywhere, 0, func(cell *zone) bool {
			cell.readers = slices.DeleteFunc(cell.readers, ended)
			over = over && len(cell.readers) == 0 && (cell.writer == none || ended(cell.writer))
			return true
		})
		return over
	})
}

func (tr *Tracker) follow(task int, deps []int) {
	for _, d := range deps {
		delete(tr.leaves, d)
	}
	tr.leaves[task] = struct{}{}
}

// join returns one task that stands for several.
func (tr *Tracker) join(tasks []int) int {
	switch tasks = distinct(tasks); len(tasks) {
	case 0:
		return none
	case 1:
		return tasks[0]
	}
	task := tr.newJoin(tasks)
	tr.follow(task, tasks)
	return task
}

func distinct(tasks []int) []int {
	slices.Sort(tasks)
	if tasks = slices.Compact(tasks); len(tasks) > 0 && tasks[0] == none {
		return slices.Delete(tasks, 0, 1)
	}
	return tasks
}

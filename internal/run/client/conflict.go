package client

// This file says which work of one client the new work of another must follow.
//
// Streams wait for each other only through events. A flow, though, promises the order
// that its data requires, whoever else was given the data before:
//
//	s.Do(Upload(x, data))
//	f.Do(sumOp(x.Range(), x, total)) // follows the upload
//
// And both must keep out of the way of a kernel that was cancelled but is still running.

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/gate"
)

// A Precedent is unfinished work that conflicts with a new task.
type Precedent struct {
	Work   Work
	Gate   *gate.Gate // that the work runs behind
	Needed bool       // the task needs what the work writes, and so fails if the work does
}

// A Conflict says how earlier work bears on a new task. The zero Conflict is none.
type Conflict struct {
	Found  bool // the task must follow the work
	Needed bool // the task also needs what the work writes
}

// Add takes one use of an array by the earlier work, and the operands of the new task.
//
// A kernel counts as using all of a view. But work that [MayNeverEnd] might
// run until the new task stops it with an atomic, so for such work only a race of elements counts.
func (c *Conflict) Add(earlier plan.Use, mayNeverEnd bool, operands []plan.Operand) {
	for i := range operands {
		later := operands[i].Use
		if !viewsConflict(earlier, later) {
			continue
		}
		if mayNeverEnd && !earlier.Races(later) {
			continue
		}
		c.Found = true
		if Writes(earlier) && !later.Overwrites() {
			c.Needed = true
		}
	}
}

// viewsConflict reports whether two uses share elements of their views, and at least one writes.
func viewsConflict(a, b plan.Use) bool {
	if a.View.Buffer != b.View.Buffer || a.Access == 0 || b.Access == 0 {
		return false
	}
	return (Writes(a) || Writes(b)) && a.View.Overlaps(b.View)
}

// Writes reports whether a use may change its array.
func Writes(u plan.Use) bool { return u.Access&ir.Writes != 0 }

// MayNeverEnd reports whether a task has a loop that tests a condition.
func MayNeverEnd(t plan.Task) bool {
	found := false
	plan.Walk(t, func(part plan.Task) {
		if loop, ok := part.(*plan.Loop); ok && loop.Cond != nil {
			found = true
		}
	})
	return found
}

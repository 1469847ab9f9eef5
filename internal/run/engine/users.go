package engine

// This file keeps, for each array that any stream or flow may use, a list of those that
// have been given work on it. It only tells follow.go where to look, so it has no
// elements and no pointers, and costs a submission very little.

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// users belongs to one allocation.
type users struct {
	readers userList // whose work only reads the array
	writers userList // whose work may write it

	mu      sync.Mutex // guards spoiled and the maps of both lists
	spoiled []spoiledBox
}

// A userList holds, for some clients, a position that their work on an array does not go beyond.
type userList struct {
	positions map[owner]int
	pruneAt   int // the number of entries at which to remove those whose work has ended

	// latest is the stamp of the entry that was set last, or 0. Positions are rounded
	// up, so most submissions find their own stamp here and need not take the lock.
	latest atomic.Uint64
}

// positionStep is what the positions of a userList are rounded to.
const positionStep = 64

func stampOf(id owner, position int) uint64 {
	return uint64(id)<<32 | uint64(uint32(position/positionStep))
}

// A spoiledBox holds the elements that work behind a gate was to write, had that not failed.
type spoiledBox struct {
	gate *gate
	box  plan.Box
}

func writes(u plan.Use) bool { return u.Access&ir.Writes != 0 }

// shared returns the users of an operand's array, or nil if only one flow can use it or its elements are not used.
func shared(op *plan.Operand) *users {
	a := allocationOf(op.View.Buffer)
	if a.owner != anyone || op.Access == 0 {
		return nil
	}
	return &a.users
}

// noteUser says that an active client's work at a position has some operands.
func (d *Device) noteUser(id owner, position int, operands []plan.Operand) {
	stamp, mayMend := stampOf(id, position), d.anySpoiled.Load()
	for i := range operands {
		u := shared(&operands[i])
		if u == nil {
			continue
		}
		list := &u.readers
		if writes(operands[i].Use) {
			list = &u.writers
		}
		if list.latest.Load() == stamp && !mayMend {
			continue
		}
		u.mu.Lock()
		list.add(d, id, position)
		u.mend(operands[i].Use)
		u.mu.Unlock()
	}
}

// The methods of userList need the mutex of its users.

func (l *userList) add(d *Device, id owner, position int) {
	if l.positions == nil {
		l.positions = map[owner]int{}
	}
	if len(l.positions) > l.pruneAt {
		l.appendActive(nil, d, anyone)
		l.pruneAt = 2*len(l.positions) + 4
	}
	roundedUp := position/positionStep*positionStep + positionStep - 1
	l.positions[id] = max(l.positions[id], roundedUp) // a stream's submitters can get here out of order
	l.latest.Store(stampOf(id, position))
}

// appendActive adds the clients but one whose work may be unfinished, and forgets the rest.
func (l *userList) appendActive(found []client, d *Device, but owner) []client {
	for id, position := range l.positions {
		if id == but {
			continue
		}
		c := d.clientAt(id, position)
		if c == nil {
			// The client may just have become active and found its stamp. Looking again after clearing that is safe.
			l.latest.Store(0)
			c = d.clientAt(id, position)
		}
		if c == nil {
			delete(l.positions, id)
		} else if !slices.Contains(found, c) {
			found = append(found, c)
		}
	}
	return found
}

// clientAt returns a client unless its work up to a position has ended.
func (d *Device) clientAt(id owner, position int) client {
	c := d.activeClient(id)
	if c == nil || position < c.firstUnfinished() {
		return nil
	}
	return c
}

// rivals returns the clients other than one that may have unfinished work which conflicts with some operands.
func (d *Device) rivals(id owner, operands []plan.Operand) (found []client) {
	if owner(d.soleClient.Load()) == id {
		return nil
	}
	for i := range operands {
		u := shared(&operands[i])
		if u == nil {
			continue
		}
		u.mu.Lock()
		found = u.writers.appendActive(found, d, id)
		if writes(operands[i].Use) {
			found = u.readers.appendActive(found, d, id)
		}
		u.mu.Unlock()
	}
	return found
}

// spoil notes what a use was to write, unless the user knows that the work behind the gate has failed.
func (g *gate) spoil(use plan.Use) {
	if !writes(use) || use.View.Len() == 0 || g.reported.Load() {
		return
	}
	g.device.anySpoiled.Store(true)
	u, box := &allocationOf(use.View.Buffer).users, use.View.Bounds()
	u.mu.Lock()
	defer u.mu.Unlock()
	u.spoiled = slices.DeleteFunc(u.spoiled, func(s spoiledBox) bool { return s.gate.reported.Load() })
	last := len(u.spoiled) - 1
	if last >= 0 && (u.spoiled[last].gate == g || len(u.spoiled) == maxKept) {
		u.spoiled[last] = spoiledBox{g, box.Hull(u.spoiled[last].box)}
	} else {
		u.spoiled = append(u.spoiled, spoiledBox{g, box})
	}
}

// mend forgets the spoiled boxes that a use overwrites. It needs u.mu.
func (u *users) mend(use plan.Use) {
	if len(u.spoiled) > 0 && use.View.FillsBounds() && use.Overwrites() {
		box := use.View.Bounds()
		u.spoiled = slices.DeleteFunc(u.spoiled, func(s spoiledBox) bool { return box.Contains(s.box) })
	}
}

// spoiledBy returns the error of failed work that was to write what a task needs, if no wait has reported it.
func (d *Device) spoiledBy(operands []plan.Operand) (err error) {
	if !d.anySpoiled.Load() {
		return nil
	}
	for i := 0; i < len(operands) && err == nil; i++ {
		u := shared(&operands[i])
		if u == nil {
			continue
		}
		u.mu.Lock()
		u.mend(operands[i].Use)
		for _, s := range u.spoiled {
			if !s.gate.reported.Load() && needsBox(operands[i].Use, s.box) {
				err = s.gate.Err()
			}
		}
		u.mu.Unlock()
	}
	return err
}

// needsBox reports whether the result of a use can depend on what a box held before.
func needsBox(u plan.Use, box plan.Box) bool {
	return !u.Overwrites() && u.View.Len() > 0 && u.View.Bounds().Overlaps(box)
}

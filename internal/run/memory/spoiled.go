package memory

// This file remembers the elements that failed work was to write. A flow that needs them must
// fail too, even if the work ended before the flow's task was submitted:
//
//	s.Do(faultyOp(x.Range(), x)) // fails, and spoils x
//	f.Do(sumOp(x.Range(), x, total)) // fails with the same error
//
// Elements stop counting as spoiled when later work overwrites them, which mends them, or when
// a wait has reported the error, since the user then knows.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
	"github.com/braid-gpu/braid/internal/run/gate"
)

// A spoiledBox holds the elements that work behind a gate was to write, had that not failed.
type spoiledBox struct {
	gate *gate.Gate
	box  plan.Box
}

// maxSpoiled is how many spoiled boxes of one array are told apart.
const maxSpoiled = 16

// Spoil notes what the operands of work behind a shut gate were to write, unless the user
// knows that the work has failed.
func (m *Manager) Spoil(g *gate.Gate, operands []plan.Operand) {
	for i := range operands {
		op := &operands[i]
		u := sharedUsers(op)
		writesElements := client.Writes(op.Use) && op.View.Len() > 0
		if u != nil && writesElements && !g.Reported() {
			m.anySpoiled.Store(true)
			u.spoil(g, op.View.Bounds())
		}
	}
}

func (u *users) spoil(g *gate.Gate, box plan.Box) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.spoiled = slices.DeleteFunc(u.spoiled, func(s spoiledBox) bool { return s.gate.Reported() })
	if len(u.spoiled) > 0 {
		last := &u.spoiled[len(u.spoiled)-1]
		if last.gate == g || len(u.spoiled) == maxSpoiled {
			*last = spoiledBox{g, box.Hull(last.box)}
			return
		}
	}
	u.spoiled = append(u.spoiled, spoiledBox{g, box})
}

// mend forgets the spoiled boxes that a use overwrites. It needs u.mu.
func (u *users) mend(use plan.Use) {
	if len(u.spoiled) > 0 && use.View.FillsBounds() && use.Overwrites() {
		box := use.View.Bounds()
		u.spoiled = slices.DeleteFunc(u.spoiled, func(s spoiledBox) bool { return box.Contains(s.box) })
	}
}

// SpoiledBy returns the error of failed work that was to write what a task needs, if no wait has reported it.
func (m *Manager) SpoiledBy(operands []plan.Operand) error {
	if !m.anySpoiled.Load() {
		return nil
	}
	for i := range operands {
		u := sharedUsers(&operands[i])
		if u == nil {
			continue
		}
		if err := u.spoiledBy(operands[i].Use); err != nil {
			return err
		}
	}
	return nil
}

// spoiledBy returns the error of the latest failure that has spoiled what a use needs.
func (u *users) spoiledBy(use plan.Use) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.mend(use)
	for _, s := range slices.Backward(u.spoiled) {
		if !s.gate.Reported() && needsBox(use, s.box) {
			return s.gate.Err()
		}
	}
	return nil
}

// needsBox reports whether the result of a use can depend on what a box held before.
func needsBox(u plan.Use, box plan.Box) bool {
	return !u.Overwrites() && u.View.Len() > 0 && u.View.Bounds().Overlaps(box)
}

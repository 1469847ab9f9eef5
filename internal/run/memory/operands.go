package memory

// This file holds, allocates and drops all the arrays of one piece of work together.

import (
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
)

// UsualOperands is enough room for the operands of most tasks, so a buffer of
// that many on the stack saves an allocation.
const UsualOperands = 6

// WithoutTemps removes, in place, the operands that are temporaries, which have no allocation to hold.
func WithoutTemps(operands []plan.Operand) []plan.Operand {
	// With slices.DeleteFunc, the compiler moves the buffer of a caller in another package to the heap.
	kept := 0
	for i := range operands {
		if !operands[i].View.Buffer.IsTemp() {
			operands[kept] = operands[i]
			kept++
		}
	}
	return operands[:kept]
}

// CanUse reports whether a client could hold an adopted buffer just now.
func (m *Manager) CanUse(user client.ID, b *plan.Buffer) bool {
	a := Of(b)
	return a.manager == m && a.isOpenTo(user) && !a.isClosed()
}

// Hold keeps the memory of each operand alive until Drop. If a client cannot use one of them, Hold
// returns the reason and holds none. The user is client.None for work that is no client's.
func (m *Manager) Hold(user client.ID, operands []plan.Operand) error {
	for i := range operands {
		op := &operands[i]
		if err := m.holdOne(user, op); err != nil {
			Drop(operands[:i])
			return op.Site.Wrap(err)
		}
	}
	return nil
}

func (m *Manager) holdOne(user client.ID, op *plan.Operand) error {
	a := Of(op.View.Buffer)
	if a.manager != m {
		return errs.Invalid("%v is on another device", op.Use)
	}
	if !a.isOpenTo(user) && !a.isClosed() {
		return errs.Invalid("%v belongs to a flow, and only that flow can use it; share arrays from braid.Make", op.Use)
	}
	if !a.hold() {
		return errs.Closed(op.String())
	}
	return nil
}

// Drop undoes a Hold that succeeded.
func Drop(operands []plan.Operand) {
	for i := range operands {
		Of(operands[i].View.Buffer).drop()
	}
}

// Check returns an error if a task uses an array that is closed, on another device, or a flow's own.
func (m *Manager) Check(t plan.Task, site errs.Site) error {
	operands := WithoutTemps(plan.AppendOperands(nil, t, site))
	if err := m.Hold(client.None, operands); err != nil {
		return err
	}
	Drop(operands)
	return nil
}

// AllAllocated reports whether every operand has its memory.
func AllAllocated(operands []plan.Operand) bool {
	for i := range operands {
		if !Of(operands[i].View.Buffer).ready.Load() {
			return false
		}
	}
	return true
}

// AllocateAll gives memory to the operands that have none. They must be held, and the device kept open.
func AllocateAll(operands []plan.Operand) error {
	for i := range operands {
		b := operands[i].View.Buffer
		if err := Of(b).Allocate(); err != nil {
			return b.Made.Wrap(err)
		}
	}
	return nil
}

// ClosedBytes returns the size of the operands' arrays that are closed, and so live only while work holds them.
func ClosedBytes(operands []plan.Operand) int {
	bytes := 0
	for i := range operands {
		b := operands[i].View.Buffer
		if Of(b).isClosed() {
			bytes += b.Bytes
		}
	}
	return bytes
}

package backend

import (
	"context"
	"fmt"
	"sync"
)

// A Gate lets work be cancelled without a race on users' Go slices.
//
// A user whose wait has been cancelled may use its slices again at once, although the device may
// still be busy. So work touches a slice only inside [Gate.Access], and cancelling calls [Gate.Shut].
// Once that has returned, no access is under way and no other will start.
type Gate struct {
	Owner Owner

	ctx       context.Context
	cancel    context.CancelCauseFunc
	accessing sync.RWMutex // read-locked during each Access
	keptOpen  sync.RWMutex // read-locked during each KeepOpen
}

// An Owner is the stream or flow whose work a gate covers. Traces show it.
type Owner struct {
	Kind   string
	Number int // from 1, in the order in which its device made them
}

func (o Owner) String() string { return fmt.Sprint(o.Kind, " ", o.Number) }

// NewGate returns an open gate.
func NewGate() *Gate {
	g := new(Gate)
	g.ctx, g.cancel = context.WithCancelCause(context.Background())
	return g
}

// Context returns a context that is done once the gate is shut.
func (g *Gate) Context() context.Context { return g.ctx }

// Err returns the first cause given to Shut, or nil if the gate is open.
func (g *Gate) Err() error {
	if g.ctx.Err() == nil {
		return nil
	}
	return context.Cause(g.ctx)
}

// Access calls a function that touches a slice, unless the gate is shut.
// The function must be brief, since Shut waits for it.
func (g *Gate) Access(touch func()) error {
	g.accessing.RLock()
	defer g.accessing.RUnlock()
	if err := g.Err(); err != nil {
		return err
	}
	touch()
	return nil
}

// KeepOpen calls write unless the gate is shut, and keeps the gate open until that returns. So a slice that
// takes several accesses is written whole or not at all. The function may call Access, but not KeepOpen or Shut.
func (g *Gate) KeepOpen(write func() error) error {
	g.keptOpen.RLock()
	defer g.keptOpen.RUnlock()
	if err := g.Err(); err != nil {
		return err
	}
	return write()
}

// Shut waits for every KeepOpen and Access that is under way, and refuses all later ones.
func (g *Gate) Shut(cause error) {
	g.keptOpen.Lock()
	defer g.keptOpen.Unlock()
	g.accessing.Lock()
	defer g.accessing.Unlock()
	g.cancel(cause)
}

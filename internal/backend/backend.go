// Package backend is the interface between the engine and a kind of device.
//
// A back end runs single tasks. Ordering, host functions, events, lifetimes and
// error propagation belong to the engine, so they are the same on every device.
package backend

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// Info describes a device.
type Info struct {
	ID          string
	Name        string
	Memory      int64
	Processors  int
	Capability  Version
	Driver      Version
	MaxPriority int
}

// A Version is a major and a minor number.
type Version struct{ Major, Minor int }

// MemoryStats counts a device's bytes.
type MemoryStats struct{ Live, Peak, Reserved int64 }

// A Device may be used by many goroutines at once.
type Device interface {
	Info() Info
	// Target says what the device can do, and how work is tuned for it. It never changes.
	Target() target.Target

	// Alloc returns zeroed memory that any queue may use at once.
	Alloc(bytes int) (plan.Memory, error)
	// Free releases memory that no queue is using.
	Free(plan.Memory)
	// Reserved returns the bytes held, in use or not, and Trim gives back those not in use.
	Reserved() (int64, error)
	Trim() error
	// Pin returns zeroed Go memory that transfers faster until unpin is called.
	Pin(bytes int) (memory []byte, unpin func(), err error)

	// NewQueue takes a priority from 0 to Info.MaxPriority.
	NewQueue(priority int) (Queue, error)

	// Close releases all that the device has handed out. No queue may be busy.
	Close() error
}

// A Queue runs tasks in order, for one goroutine at a time.
type Queue interface {
	// Obey ties an idle queue to a gate. Once that is shut, loops end at their
	// next pass, other work may be cut short, and Go slices are left alone.
	Obey(gate *Gate)

	// Issue starts a Launch, Copy, Fill or Foreign. A fault comes back, tied to site, from Issue or Wait.
	Issue(t plan.Task, site errs.Site) error
	// Idle reports whether Wait would return at once.
	Idle() bool
	// Wait blocks until all that was issued has ended.
	Wait() error

	// The rest need an idle queue and leave it so.

	Transfer(t *plan.Transfer) error
	// Clock returns the device's time since some fixed moment.
	Clock() (time.Duration, error)
}

// A ClosingQueue is a Queue with resources that are worth giving back before its device closes.
type ClosingQueue interface {
	// Close needs an idle queue, and may block.
	Close()
}

// A Compiler is a Device that works apart from the host, and so is given whole
// graphs, with their branches and loops. Any other finishes each task within
// Issue, and the engine walks graphs for it.
type Compiler interface {
	// Compile takes a lowered graph that does not need the host.
	Compile(g *plan.Graph) (Program, error)
}

// A Program is a compiled graph. It is busy on one queue at a time.
type Program interface {
	// Launch must be followed by Wait, and nothing else, if the graph has loops.
	Launch(q Queue) error
	// Update makes later launches run g, and reports whether it could. If not,
	// the program is fit only to be closed.
	Update(g *plan.Graph) bool
	Close()
}

// A Gate guards users' Go slices. Once Shut has returned, no one is inside and no one can enter.
type Gate struct {
	Owner Owner

	ctx    context.Context
	cancel context.CancelCauseFunc
	inside sync.RWMutex // read-locked during each Pass
	whole  sync.RWMutex // read-locked during each Hold
}

// NewGate returns an open gate.
func NewGate() *Gate {
	g := new(Gate)
	g.ctx, g.cancel = context.WithCancelCause(context.Background())
	return g
}

// An Owner is a stream or flow, numbered from 1 in the order made on its device.
type Owner struct {
	Kind   string
	Number int
}

func (o Owner) String() string { return fmt.Sprint(o.Kind, " ", o.Number) }

// Context returns a context that is done once the gate is shut.
func (g *Gate) Context() context.Context { return g.ctx }

// Err returns the first cause given to Shut.
func (g *Gate) Err() error {
	if g.ctx.Err() == nil {
		return nil
	}
	return context.Cause(g.ctx)
}

// Pass calls access, which must be brief, unless the gate is shut.
func (g *Gate) Pass(access func()) error {
	g.inside.RLock()
	defer g.inside.RUnlock()
	err := g.Err()
	if err == nil {
		access()
	}
	return err
}

// Hold calls write unless the gate is shut, and keeps the gate open until that returns,
// so that a slice is written whole or not at all. The function may Pass, but not Hold or Shut.
func (g *Gate) Hold(write func() error) error {
	g.whole.RLock()
	defer g.whole.RUnlock()
	if err := g.Err(); err != nil {
		return err
	}
	return write()
}

// Shut closes the gate and waits for those inside.
func (g *Gate) Shut(cause error) {
	g.whole.Lock()
	defer g.whole.Unlock()
	g.inside.Lock()
	defer g.inside.Unlock()
	g.cancel(cause)
}

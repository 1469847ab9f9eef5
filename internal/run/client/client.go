// Package client is what the streams and flows of a device know of each other.
//
// A client is a stream or a flow. It numbers its work in the order submitted, and that number
// is the work's position. Through the [Client] interface anyone can ask which of its unfinished
// work conflicts with a new task, wait for one piece of work, or learn what that work is itself
// waiting for. So packages stream and dataflow need not import each other.
//
// A device's [Registry] lists the clients that are active, which means that they have work. It
// refers to no idle client, so one that the user has dropped is collected. The registry also knows
// whether the device is open, and holds off Close while anything is using the back end.
//
// Any goroutine may call anything, and the package starts none. There are two locks. That of a
// registry guards its list, and no other is taken while it is held. That of the running host
// functions, which all devices share, is taken before the mutex of any stream or flow.
package client

import (
	"math"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/gate"
)

// An ID stands for a client. It is a number so that it keeps nothing alive.
type ID uint64

// None is the ID of no client.
const None ID = 0

var lastID atomic.Uint64

// NewID returns an ID that no client of any device has had.
func NewID() ID { return ID(lastID.Add(1)) }

// A Client is a stream or a flow.
type Client interface {
	// Interrupt stops all work without waiting for it, because the device is closing.
	Interrupt(cause error)
	// AwaitSubmitted returns a channel that gets the client's error, or nil, once the work
	// submitted so far has ended. The client still reports the error itself.
	AwaitSubmitted() <-chan error

	// FirstUnfinished returns a position before which all work has ended. It takes no lock.
	FirstUnfinished() int
	// Precedents returns the unfinished work that conflicts with the operands of a new task.
	Precedents(operands []plan.Operand) []Precedent
	// Watch returns a watcher for the end of the work at a position, or nil if that has ended.
	Watch(position int) *Watcher
	// BacklogOf returns what must end before some of the client's work can.
	BacklogOf(Work) Backlog
	// ForgetEnded drops all references to the arrays of work that has ended.
	ForgetEnded()
}

// Everything is the position that stands for all the unfinished work of a client.
const Everything = math.MaxInt

// A Work names an item of a stream or a node of a flow.
type Work struct {
	Client   Client
	Position int

	// If Record is set, Position is unused, and the work is whatever makes that record.
	Record Record
}

// AllOf returns the Work that stands for all that a client has not finished.
func AllOf(c Client) Work { return Work{Client: c, Position: Everything} }

// A Record is one recording of an event. Package event implements it.
type Record interface {
	// Done reports whether the work before the record has ended.
	Done() bool
}

// A Watcher is told of the end of one piece of work.
type Watcher struct {
	done      chan struct{}
	stoppedBy *gate.Gate // set before done is closed
}

// NewWatcher returns a watcher for work that has not ended.
func NewWatcher() *Watcher { return &Watcher{done: make(chan struct{})} }

// Finish says that the work has ended, and takes the gate that it ran behind.
func (w *Watcher) Finish(g *gate.Gate) {
	if g.Err() != nil {
		w.stoppedBy = g
	}
	close(w.done)
}

// Done returns a channel that is closed when the work ends.
func (w *Watcher) Done() <-chan struct{} { return w.done }

// HasEnded reports whether the work has ended.
func (w *Watcher) HasEnded() bool {
	select {
	case <-w.done:
		return true
	default:
		return false
	}
}

// StoppedBy returns the gate that was shut when the work ended, or nil if all went well.
// The work must have ended.
func (w *Watcher) StoppedBy() *gate.Gate { return w.stoppedBy }

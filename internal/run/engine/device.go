// Package engine runs plans on a back end, by the same rules on every device.
//
// A stream is a queue in Go. While it has work, one goroutine takes items from
// it and hands them to a back-end queue, waiting for the device only where it
// must: before anything that the host can observe, around loops, and when it
// has run far ahead. Host functions, events, cancellation and errors therefore
// never involve the driver.
//
// A flow is a graph in Go that grows as tasks are submitted; see flow.go.
package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/inspect/trace"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/plan/optimise"
	"github.com/braid-gpu/braid/internal/target"
)

// A Device is an open back end.
type Device struct {
	backend  backend.Device
	compiler backend.Compiler // nil if the back end finishes each task as it is issued
	recorder *trace.Recorder  // nil unless the device is traced
	Info     backend.Info
	Settings // may be changed only before the device is used
	target   target.Target
	width    int
	fused    optimise.Cache
	cleanup  runtime.Cleanup
	close    sync.Once

	supportsEveryKernel bool // so no launch needs checking against the target

	owners   atomic.Int64 // streams and flows, ever
	spinning atomic.Bool  // whether a lane is polling for long

	closed atomic.Bool    // set under mu
	users  sync.WaitGroup // goroutines that are calling the back end
	waits  sync.WaitGroup // calls that are waiting for work, and may report its error

	stopping   atomic.Int64  // gates that are shut and not yet quiet
	soleClient atomic.Uint64 // the owner of the only client with work; 0 unless there is exactly one
	anySpoiled atomic.Bool   // some array has had a spoiled box
	failures   failures
	collector  collector

	mu         sync.Mutex
	clients    map[owner]client  // those with work
	spare      [][]backend.Queue // by priority
	live, peak int64
}

// A client is a stream or a flow. It numbers its work in the order submitted.
type client interface {
	// interrupt stops all work without waiting for it, because the device is closing.
	interrupt(cause error)
	// await returns a waiter for the work so far.
	await(clears bool) *waiter

	// firstUnfinished returns a position before which all work has ended.
	firstUnfinished() int
	// precedents returns the unfinished work that conflicts with some operands.
	precedents(operands []plan.Operand) []precedent
	// watch returns a watcher for the end of some work, or nil if that has ended.
	watch(position int) *watcher
	// backlogOf returns what must end before some of the client's work can.
	backlogOf(work) backlog
	// forgetEnded drops all references to the arrays of work that has ended.
	forgetEnded()
}

var errDeviceClosed = errs.Closed("the device")

// Open takes ownership of a back end.
func Open(b backend.Device) *Device {
	d := &Device{backend: b, Info: b.Info(), Settings: Settings{Optimises: true}, width: scheduleWidth(), clients: map[owner]client{}}
	d.target = b.Target()
	d.supportsEveryKernel = plan.SupportsEveryKernel(&d.target.Capabilities)
	d.compiler, _ = b.(backend.Compiler)
	d.spare = make([][]backend.Queue, d.Info.MaxPriority+1)
	d.cleanup = runtime.AddCleanup(d, func(b backend.Device) { _ = b.Close() }, b)
	return d
}

// Err returns an error once the device is closed.
func (d *Device) Err() error {
	if d.closed.Load() {
		return errDeviceClosed
	}
	return nil
}

// use calls f unless the device is closed, and holds off Close meanwhile.
func (d *Device) use(f func() error) error {
	if err := d.enter(anyone, nil); err != nil {
		return err
	}
	defer d.users.Done()
	return f()
}

// enter adds a user, which is the worker of c unless that is nil.
func (d *Device) enter(id owner, c client) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.Err(); err != nil {
		return err
	}
	d.users.Add(1)
	if c != nil {
		d.clients[id] = c
		d.noteSoleClient()
	}
	return nil
}

func (d *Device) forget(id owner) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.clients, id)
	d.noteSoleClient()
}

// noteSoleClient needs d.mu.
func (d *Device) noteSoleClient() {
	sole := anyone
	if len(d.clients) == 1 {
		for id := range d.clients {
			sole = id
		}
	}
	d.soleClient.Store(uint64(sole))
}

// activeClient returns nil unless the stream or flow has work.
func (d *Device) activeClient(id owner) client {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.clients[id]
}

func (d *Device) activeClients() []client {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Values(d.clients))
}

// Close cancels all work, waits for it, and releases everything. It returns the
// errors that no wait has reported.
func (d *Device) Close() (err error) {
	d.close.Do(func() {
		d.mu.Lock()
		d.closed.Store(true)
		d.mu.Unlock()
		for _, c := range d.activeClients() {
			// Each gets an error of its own, so that a wait reports for one of them only.
			c.interrupt(fmt.Errorf("%w", errDeviceClosed))
		}
		d.users.Wait()
		d.waits.Wait()
		d.fused.Clear()
		clear(d.spare) // queues remember kernels
		d.cleanup.Stop()
		err = d.failures.forClose()
		if failure := errors.Join(d.backend.Close(), d.recorder.Close()); failure != nil {
			err = errors.Join(err, failure)
		}
	})
	return err
}

// Sync waits for the work of every stream and flow and returns their errors, which it
// leaves for them to report too. If ctx ends, it only stops waiting.
func (d *Device) Sync(ctx context.Context) error {
	clients := d.activeClients()
	end, err := beginWait(ctx, func() (all []work) {
		for _, c := range clients {
			all = append(all, work{client: c, position: everything})
		}
		return all
	})
	if err != nil {
		return err
	}
	defer end()
	return d.reportWait(func() error { return d.awaitAll(ctx, clients) })
}

func (d *Device) awaitAll(ctx context.Context, clients []client) error {
	var waiters []*waiter
	for _, c := range clients {
		waiters = append(waiters, c.await(false))
	}
	var failed []error
	for _, w := range waiters {
		select {
		case err := <-w.result:
			if err != nil {
				failed = append(failed, err)
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if d.closed.Load() {
		return errors.Join(append(failed, errDeviceClosed)...)
	}
	return d.failures.forSync(failed)
}

func (d *Device) borrowQueue(priority int) (backend.Queue, error) {
	d.mu.Lock()
	spare := d.spare[priority]
	if len(spare) == 0 {
		d.mu.Unlock()
		return d.newQueue(priority)
	}
	defer d.mu.Unlock()
	d.spare[priority] = spare[:len(spare)-1]
	return spare[len(spare)-1], nil
}

// maxSpareQueues bounds the idle queues of each priority that a burst of work leaves behind.
const maxSpareQueues = 64

func (d *Device) returnQueue(priority int, q backend.Queue) {
	closer, closes := q.(backend.ClosingQueue)
	d.mu.Lock()
	surplus := closes && len(d.spare[priority]) >= maxSpareQueues
	if !surplus {
		d.spare[priority] = append(d.spare[priority], q)
	}
	d.mu.Unlock()
	if surplus {
		closer.Close()
	}
}

package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/run/gate"
)

// A Registry knows whether one device is open, and who is using it. Every stream, flow,
// event and array of the device refers to the registry, so its address identifies the device.
type Registry struct {
	gates *gate.Group

	closed atomic.Bool    // set under mu, so that no user or wait is added afterwards
	users  sync.WaitGroup // active clients, and other goroutines that are calling the back end
	waits  sync.WaitGroup // calls that are waiting for work, and may report its error
	sole   atomic.Uint64  // the ID of the only active client; None unless there is exactly one

	mu     sync.Mutex
	active map[ID]Client
}

// NewRegistry returns the registry of a device that has just been opened.
func NewRegistry() *Registry {
	r := &Registry{active: map[ID]Client{}}
	r.gates = gate.NewGroup(r.closed.Load)
	return r
}

// Gates returns the gates of the device's clients.
func (r *Registry) Gates() *gate.Group { return r.gates }

// Err returns an error once the device is closed.
func (r *Registry) Err() error {
	if r.closed.Load() {
		return gate.ErrDeviceClosed
	}
	return nil
}

// addIfOpen adds one to a group that Close waits for, unless the device is closed.
func (r *Registry) addIfOpen(group *sync.WaitGroup) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed.Load() {
		return false
	}
	group.Add(1)
	return true
}

// Use calls f unless the device is closed, and holds off Close meanwhile.
func (r *Registry) Use(f func() error) error {
	if !r.addIfOpen(&r.users) {
		return gate.ErrDeviceClosed
	}
	defer r.users.Done()
	return f()
}

// UnlessClosed is Use for a function that gives something back to the back end. A device that
// is closed has released everything already.
func (r *Registry) UnlessClosed(release func()) {
	if r.addIfOpen(&r.users) {
		defer r.users.Done()
		release()
	}
}

// Activate lists a client that has been given work, unless the device is closed. Once the work
// has ended, the client calls Deactivate and then AllowClose.
func (r *Registry) Activate(id ID, c Client) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.Err(); err != nil {
		return err
	}
	r.users.Add(1)
	r.active[id] = c
	r.noteSole()
	return nil
}

// Deactivate takes a client off the list. It still holds off Close.
func (r *Registry) Deactivate(id ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.active, id)
	r.noteSole()
}

// AllowClose says that a client that was deactivated has no more use for the device.
func (r *Registry) AllowClose() { r.users.Done() }

// noteSole brings r.sole up to date. It needs r.mu.
func (r *Registry) noteSole() {
	sole := None
	if len(r.active) == 1 {
		for id := range r.active {
			sole = id
		}
	}
	r.sole.Store(uint64(sole))
}

// IsSole reports whether a client is the only active one. It takes no lock.
func (r *Registry) IsSole(id ID) bool { return ID(r.sole.Load()) == id }

// Active returns a client, or nil if it has no work.
func (r *Registry) Active(id ID) Client {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.active[id]
}

// AllActive returns the clients that have work.
func (r *Registry) AllActive() []Client {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.active))
}

// Wait is how every call of the user's waits for the device's work. It calls wait, holds off
// the end of Close meanwhile, and notes that the user has been told of the error it returns.
//
// If ctx is that of a host function, Wait first calls targets for the work that will be waited
// for. If that work cannot end before the function returns, it fails without waiting.
func (r *Registry) Wait(ctx context.Context, targets func() []Work, wait func() error) error {
	end, err := beginWait(ctx, targets)
	if err != nil {
		return err
	}
	defer end()
	if r.addIfOpen(&r.waits) {
		defer r.waits.Done()
	}
	err = wait()
	r.gates.NoteReported(err)
	return err
}

// Sync waits for the work of every client and returns their errors, which it leaves for
// them to report too. If ctx ends, it only stops waiting.
func (r *Registry) Sync(ctx context.Context) error {
	clients := r.AllActive()
	targets := func() []Work {
		var all []Work
		for _, c := range clients {
			all = append(all, AllOf(c))
		}
		return all
	}
	return r.Wait(ctx, targets, func() error { return r.awaitAll(ctx, clients) })
}

func (r *Registry) awaitAll(ctx context.Context, clients []Client) error {
	// All are asked before any is waited for, so that work submitted meanwhile does not count.
	var results []<-chan error
	for _, c := range clients {
		results = append(results, c.AwaitSubmitted())
	}
	var failed []error
	for _, result := range results {
		select {
		case err := <-result:
			if err != nil {
				failed = append(failed, err)
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if err := r.Err(); err != nil {
		return errors.Join(append(failed, err)...)
	}
	return r.gates.ErrorsForSync(failed)
}

// Close refuses further work and stops all that there is. It returns once nothing is using
// the back end, and every wait has reported what it is going to.
func (r *Registry) Close() {
	r.mu.Lock()
	r.closed.Store(true)
	r.mu.Unlock()
	for _, c := range r.AllActive() {
		// Each gets an error of its own, so that a wait reports for one of them only.
		c.Interrupt(fmt.Errorf("%w", gate.ErrDeviceClosed))
	}
	r.users.Wait()
	r.waits.Wait()
}

package cuda

// This file runs foreign work, which is a kernel that Braid did not compile or a call of a library.
// A kernel is launched, or becomes a kernel node. A call gets the queue's stream, or else is
// captured and becomes a child graph. guard.go decides whether either may run.

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// libraryCalls makes a device's calls of libraries one at a time, since a library's handle has one current stream.
type libraryCalls struct {
	mu            sync.Mutex
	captureStream driver.Stream // made when it is first needed
}

// Within calls a user's function on a thread where the device's context is current.
func (d *Device) Within(fn func() error) error {
	return errs.Contain(func() error { return d.ctx.Bind(fn) })
}

// startForeign starts foreign work on a stream.
func (d *Device) startForeign(f *plan.Foreign, stream driver.Stream) error {
	if f.Kernel != nil {
		err := d.card.withRetry(func() error { return d.ctx.LaunchForeign(foreignLaunch(f), stream) })
		return withNameOf(f, err)
	}
	d.libraryCalls.mu.Lock()
	defer d.libraryCalls.mu.Unlock()
	return withNameOf(f, d.callLibrary(f, stream))
}

// addForeignNode adds foreign work to a driver graph.
func (d *Device) addForeignNode(graph driver.Graph, deps []driver.Node, f *plan.Foreign) (handle driver.Node, err error) {
	if f.Kernel != nil {
		handle, err = d.ctx.AddForeign(graph, deps, foreignLaunch(f))
	} else {
		handle, err = d.addLibraryCall(graph, deps, f)
	}
	return handle, withNameOf(f, err)
}

// foreignLaunch takes foreign work that is a kernel.
func foreignLaunch(f *plan.Foreign) *driver.ForeignLaunch {
	k := f.Kernel
	launch := &driver.ForeignLaunch{Function: driver.Function(k.Function), Grid: k.Grid, Block: k.Block, SharedBytes: uint32(k.SharedBytes)}
	for _, a := range f.Args {
		value := a.Value
		if a.View != nil {
			value = binary.NativeEndian.AppendUint64(nil, a.View.Device())
		}
		launch.Args = append(launch.Args, value)
	}
	return launch
}

// callLibrary has a library enqueue its work on a stream. The caller must have locked d.libraryCalls.
func (d *Device) callLibrary(f *plan.Foreign, stream driver.Stream) error {
	addresses := make([]uint64, len(f.Args))
	for i, a := range f.Args {
		addresses[i] = a.View.Device()
	}
	return d.Within(func() error { return f.Enqueue(uintptr(stream), addresses) })
}

// addLibraryCall captures a call, and adds a copy of what it enqueued as one node.
func (d *Device) addLibraryCall(graph driver.Graph, deps []driver.Node, f *plan.Foreign) (handle driver.Node, err error) {
	child, err := d.capture(f)
	if child != 0 {
		defer func() { err = errors.Join(err, d.ctx.DestroyGraph(child)) }()
	}
	if err != nil {
		return 0, err
	}
	types, err := d.ctx.NodeTypes(child)
	if err != nil {
		return 0, err
	}
	for _, t := range types {
		if obstacle := t.Obstacle(); obstacle != "" {
			return 0, fmt.Errorf("%w: in a graph a call may enqueue only kernels, copies and memsets, and this one has %s", errs.ErrCapture, obstacle)
		}
	}
	if len(types) == 0 {
		return d.ctx.AddEmpty(graph, deps)
	}
	return d.ctx.AddChild(graph, deps, child)
}

// capture returns the graph of what a call enqueues. If the call fails, there may still be a graph to destroy.
func (d *Device) capture(f *plan.Foreign) (driver.Graph, error) {
	calls := &d.libraryCalls
	calls.mu.Lock()
	defer calls.mu.Unlock()
	if calls.captureStream == 0 {
		stream, err := d.newStream()
		if err != nil {
			return 0, err
		}
		calls.captureStream = stream
	}
	if err := d.ctx.BeginCapture(calls.captureStream); err != nil {
		return 0, err
	}
	callErr := d.callLibrary(f, calls.captureStream)
	graph, err := d.ctx.EndCapture(calls.captureStream)
	if err != nil {
		return 0, fmt.Errorf("%w: the call did something that a graph cannot record, such as wait for its stream: %w", errs.ErrCapture, cmp.Or(callErr, err))
	}
	return graph, callErr
}

// withNameOf makes an error say which foreign work it came from.
func withNameOf(f *plan.Foreign, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.Name, err)
}

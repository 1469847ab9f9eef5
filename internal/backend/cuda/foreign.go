package cuda

// This file runs foreign work. A kernel is launched, or becomes a kernel node. A
// library call gets the queue's stream, or else is captured and becomes a child graph.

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

// A switchboard makes a device's library calls one at a time, since a library's handle has one current stream.
type switchboard struct {
	mu       sync.Mutex
	recorder driver.Stream // for captures; made when first needed
}

// Within calls a user's function on a thread where the device's context is current.
func (d *Device) Within(fn func() error) error {
	return errs.Contain(func() error { return d.ctx.Bind(fn) })
}

func foreignLaunch(f *plan.Foreign) *driver.ForeignLaunch {
	k := f.Kernel
	l := &driver.ForeignLaunch{Function: driver.Function(k.Function), Grid: k.Grid, Block: k.Block, SharedBytes: uint32(k.SharedBytes)}
	for _, a := range f.Args {
		if a.View != nil {
			a.Value = binary.NativeEndian.AppendUint64(nil, a.View.Device())
		}
		l.Args = append(l.Args, a.Value)
	}
	return l
}

// call needs the switchboard to be locked.
func (d *Device) call(f *plan.Foreign, s driver.Stream) error {
	addresses := make([]uint64, len(f.Args))
	for i, a := range f.Args {
		addresses[i] = a.View.Device()
	}
	return d.Within(func() error { return f.Enqueue(uintptr(s), addresses) })
}

func (d *Device) issueForeign(f *plan.Foreign, s driver.Stream) error {
	if f.Kernel != nil {
		return blame(f, d.card.withRoom(func() error { return d.ctx.LaunchForeign(foreignLaunch(f), s) }))
	}
	d.calls.mu.Lock()
	defer d.calls.mu.Unlock()
	return blame(f, d.call(f, s))
}

func (d *Device) addForeign(graph driver.Graph, deps []driver.Node, f *plan.Foreign) (n driver.Node, err error) {
	defer func() { err = blame(f, err) }()
	if f.Kernel != nil {
		return d.ctx.AddForeign(graph, deps, foreignLaunch(f))
	}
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
		if t.Obstacle() != "" {
			return 0, fmt.Errorf("%w: in a graph a call may enqueue only kernels, copies and memsets, and this one has %s", errs.ErrCapture, t.Obstacle())
		}
	}
	if len(types) == 0 {
		return d.ctx.AddEmpty(graph, deps)
	}
	return d.ctx.AddChild(graph, deps, child)
}

// capture may return a graph to destroy as well as an error.
func (d *Device) capture(f *plan.Foreign) (g driver.Graph, err error) {
	c := &d.calls
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.recorder == 0 {
		if c.recorder, err = d.newStream(); err != nil {
			return 0, err
		}
	}
	if err := d.ctx.BeginCapture(c.recorder); err != nil {
		return 0, err
	}
	failure := d.call(f, c.recorder)
	if g, err = d.ctx.EndCapture(c.recorder); err != nil {
		return 0, fmt.Errorf("%w: the call did something that a graph cannot record, such as wait for its stream: %w", errs.ErrCapture, cmp.Or(failure, err))
	}
	return g, failure
}

func blame(f *plan.Foreign, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.Name, err)
}

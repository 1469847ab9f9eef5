package dataflow

// This file runs the nodes that are not the issuer's, each to its end.

import (
	"runtime"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/memory"
	"github.com/braid-gpu/braid/internal/run/runner"
)

// A Worker is a goroutine of a pool, which runs one node at a time. A [HostTask] does its work
// through the exported methods.
type Worker struct {
	flow   *Flow
	runner runner.Runner
	node   *node // that it is running
}

// runWorker is the goroutine of a worker. It exits when its pool has no node ready.
func (f *Flow) runWorker(p *pool) {
	if p == &f.pools[hostPool] {
		growStack()
	}
	w := &Worker{flow: f, runner: f.device.NewRunner(f, f.gate, 0)}
	f.mu.Lock()
	defer f.mu.Unlock()
	for len(p.ready) > 0 {
		n := p.ready.take()
		p.busy++
		f.mu.Unlock()
		w.runOrSkip(n)
		f.mu.Lock()
		p.busy--
		f.end(n)
	}
	f.leavePool(p, &w.runner)
}

// growStack gives a new goroutine a stack that is large enough for a transfer.
//
// Go grows a stack by moving it, which takes time for each frame on it. A worker of the host
// pool often lives for one node, and would outgrow its first stack eight calls deep. That
// is a sixth of what a Do and a Value cost the host; at the start there are two frames to move.
//
//go:noinline
func growStack() {
	var frame [4 << 10]byte
	runtime.KeepAlive(&frame)
}

// runOrSkip runs a node unless the flow has stopped, and releases it either way.
func (w *Worker) runOrSkip(n *node) {
	r := &w.runner
	started := !r.Stopped()
	if started {
		w.node = n
		r.Begin(n.position, n.signals)
		r.Check(n.site, w.run(n))
		r.Drain()
		if n.pool != computePool { // whose workers keep their queues, as they go from kernel to kernel
			r.Release()
		}
		r.End()
		w.node = nil
	}
	if r.Stopped() {
		w.flow.noteUnfinished(n, started)
	}
	n.release(w.flow.gate.Err())
}

// run does what a node stands for. An error may have gone to the gate instead of being returned.
func (w *Worker) run(n *node) error {
	switch {
	case n.err != nil:
		return n.err
	case n.hostTask != nil:
		return n.hostTask.Run(w)
	case n.waits != nil:
		return awaitOutside(n.waits, w.flow.gate)
	case n.plan != nil:
		return w.runPlan(n)
	}
	switch t := n.task.(type) {
	case *plan.Transfer:
		return w.transfer(t, n.site)
	case *plan.Host:
		return w.CallHost(t, w.transfer)
	}
	if err := memory.AllocateAll(n.operands); err != nil {
		return err
	}
	w.runner.Run(n.task, n.site)
	return nil
}

func (w *Worker) runPlan(n *node) error {
	if err := memory.AllocateAll(n.operands); err != nil {
		return err
	}
	instance, resources, err := w.flow.device.InstantiateOnce(n.plan)
	defer resources.Release()
	if err != nil {
		return err
	}
	instance.Run(&w.runner)
	w.runner.Drain()
	return nil
}

// transfer is a [runner.TransferFunc] that waits until the flow has few enough transfers under
// way. It holds a queue only meanwhile, since any number of workers may be in host functions.
func (w *Worker) transfer(t *plan.Transfer, site errs.Site) error {
	w.flow.transfers <- struct{}{}
	defer func() { <-w.flow.transfers }()
	b := t.View.Buffer
	if !w.runner.Check(b.Made, memory.Of(b).Allocate()) {
		return w.runner.Gate().Err()
	}
	defer w.runner.Release()
	return w.runner.Transfer(t, site)
}

// Upload copies packed elements to a view that the host task writes.
func (w *Worker) Upload(v *plan.View, elements []byte) error {
	return w.transfer(&plan.Transfer{View: v, Slice: elements}, w.node.site)
}

// Download packs the elements of a view that the host task reads.
func (w *Worker) Download(elements []byte, v *plan.View) error {
	return w.transfer(&plan.Transfer{View: v, Slice: elements, Download: true}, w.node.site)
}

// CallHost calls a host function, whose elements come and go by way of transfer. Once a Read
// has its copy, kernels that write the array may go on.
func (w *Worker) CallHost(t *plan.Host, transfer runner.TransferFunc) error {
	return w.runner.CallHost(t, w.node.site, transfer, w.markDone)
}

// markDone says that the node has no more use for its arrays.
func (w *Worker) markDone() {
	w.flow.mu.Lock()
	defer w.flow.mu.Unlock()
	w.flow.advance(w.node, done)
}

// TouchSlices calls touch, which must be brief, unless users' slices must be left alone.
func (w *Worker) TouchSlices(touch func()) error { return w.runner.Gate().Access(touch) }

// Commit calls write unless the flow has stopped. Once write has begun nothing can stop
// it, and if it succeeds then so does the flow.
//
// The flow's gate is held open meanwhile, so whoever would shut it waits. The transfers
// of write go behind a gate of their own, which they can hold and fail as usual.
func (w *Worker) Commit(write func() error) error {
	f := w.flow
	return f.gate.KeepOpen(func() error {
		own := f.gate.Successor()
		w.runner.Release()
		w.runner.SetGate(own)
		err := write()
		w.runner.Release()
		w.runner.SetGate(f.gate)
		own.Dismiss() // its error is returned
		f.committed.Store(err == nil)
		return err
	})
}

package engine

// This file does the work of a flow's nodes that the host takes part in.

import (
	"github.com/braid-gpu/braid/internal/plan"
)

// An Errand is a task of a flow that is written in Go. It is how package flow
// keeps copies of arrays on the host.
type Errand struct {
	Name    string    // of the op that it is for
	For     plan.Task // the user's task that it carries out, if any
	Uses    []plan.Use
	Reads   []byte // Go memory, which an earlier download may be writing
	Barrier bool
	Unseen  bool // no Go code can tell when it runs, so it need not wait for host functions
	Run     func(*Porter) error
}

// A Porter runs one node at a time.
type Porter struct {
	lane
	flow *Flow
	node *node
}

func (p *Porter) carry(n *node) {
	p.node, p.signals, p.work.position = n, n.signals, n.id
	switch {
	case !p.check(n.site, n.err):
	case n.run != nil:
		p.check(n.site, n.run(p))
		p.settle()
		p.release()
	case p.check(n.site, allocate(n.operands)):
		p.perform(&step{task: n.task, site: n.site})
		p.settle()
	}
	p.node, p.signals = nil, nil
}

func (p *Porter) runPlan(whole *plan.Plan) error {
	if err := allocate(p.node.operands); err != nil {
		return err
	}
	inst, err := p.device.instantiate(whole, true, nil)
	defer inst.resources.release()
	if err == nil {
		inst.schedule.run(&p.lane)
		p.settle()
	}
	return err
}

// Upload copies packed elements to a view that the errand writes.
func (p *Porter) Upload(v *plan.View, elements []byte) error {
	return p.transfer(&plan.Transfer{View: v, Slice: elements})
}

// Download packs the elements of a view that the errand reads.
func (p *Porter) Download(elements []byte, v *plan.View) error {
	return p.transfer(&plan.Transfer{View: v, Slice: elements, Download: true})
}

func (p *Porter) transfer(t *plan.Transfer) error {
	p.flow.bus <- struct{}{}
	defer func() { <-p.flow.bus }()
	if b := t.View.Buffer; p.check(b.Made, allocationOf(b).allocate()) {
		p.lane.transfer(t, p.node.site)
		p.release()
	}
	return p.gate.Err()
}

// Commit calls write unless the flow has stopped. Once write has begun nothing can stop
// it, and if it succeeds then so does the flow.
func (p *Porter) Commit(write func() error) error {
	stoppable := p.gate
	return stoppable.Hold(func() error {
		p.release()
		p.gate = stoppable.successor()
		err := write()
		p.release()
		p.device.failures.dismiss(p.gate) // its error is returned
		p.gate = stoppable
		p.flow.committed.Store(err == nil)
		return err
	})
}

// Touch calls access, which must be brief, unless users' slices must be left alone.
func (p *Porter) Touch(access func()) error { return p.gate.Pass(access) }

// LetGo says that the errand has no more use for its arrays, so that kernels may go on.
func (p *Porter) LetGo() {
	p.flow.mu.Lock()
	defer p.flow.mu.Unlock()
	p.flow.advance(p.node, done)
}

// Call calls a host function, unless the flow has failed.
func (p *Porter) Call(t *plan.Host, elements []byte) error {
	if err := p.gate.Err(); err != nil {
		return err
	}
	return p.call(t, elements, p.node.site)
}

func (p *Porter) visit(t *plan.Host) error {
	if t.View == nil {
		return p.Call(t, nil)
	}
	elements := plan.HostBytes(t.View.Len() * t.View.Elem)
	if err := p.Download(elements, t.View); err != nil {
		return err
	}
	if !t.Update {
		p.LetGo()
	}
	if err := p.Call(t, elements); err != nil || !t.Update {
		return err
	}
	return p.Upload(t.View, elements)
}

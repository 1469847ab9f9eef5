package cuda

// This file keeps foreign work from running after a Go kernel has faulted.
//
// Braid's own kernels look for a fault as they start. Foreign code cannot, so something
// must look on its behalf. That costs time, and is done only after a kernel that has a
// check which could not be proved.
//
//   - On a stream, the host waits for the work before and looks.
//   - In a graph, a guard kernel looks, and the work is the body of an If node.
//   - Where an If node will not do, the graph is cut into stages, and the host looks
//     between them. That is so on a driver with no conditional nodes, and for a library's
//     call that is not in a body already, since a body cannot copy ordinary host memory.

import (
	"slices"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/plan"
)

// hasFaulted reports whether the work given to the queue has left a fault for Wait to return.
func (q *queue) hasFaulted() (bool, error) {
	if q.mayFault {
		if err := q.device.ctx.Sync(q.stream); err != nil {
			return false, err
		}
		q.mayFault = false
	}
	return atomic.LoadUint32(&q.mailbox.Faulted) != 0, nil
}

func (q *queue) issueForeign(f *plan.Foreign) error {
	if faulted, err := q.hasFaulted(); faulted || err != nil {
		return err
	}
	return q.device.issueForeign(f, q.stream)
}

// fitsBody reports whether foreign work that is in no conditional body can be put in one.
func (d *Device) fitsBody(f *plan.Foreign) bool { return d.features.Conditionals && f.Kernel != nil }

// addForeign adds foreign work, behind a guard if any node so far may fault. Later
// nodes of a loop's body do not count, since a fault ends the loop.
func (p *program) addForeign(graph driver.Graph, deps []driver.Node, n *built, f *plan.Foreign) (err error) {
	p.foreign = true
	canGuard := p.depth > 0 || p.device.fitsBody(f) // or else stages see to it
	if !canGuard || !p.mayFault {
		n.exposed = canGuard
		n.handle, err = p.device.addForeign(graph, deps, f)
		return err
	}
	p.branches = true
	c := &conditional{kind: driver.If, entry: ptx.EntryGuard}
	if err := p.addConditional(graph, deps, n, c, 1); err != nil {
		return err
	}
	if _, err := p.device.addForeign(c.graphs[0], nil, f); err != nil {
		return err
	}
	if f.Kernel == nil { // a call need not have launched any
		_, err = p.addControl(c.graphs[0], nil, ptx.EntryIdle, 0)
	}
	return err
}

// hostGuards reports whether a task at the top of a graph can be skipped only by the host.
func (d *Device) hostGuards(t plan.Task) bool {
	f, ok := t.(*plan.Foreign)
	return ok && !d.fitsBody(f)
}

// needsStages reports whether a graph may have to be cut. One with a loop never
// is, as [resumable] puts all its other nodes in bodies.
func (d *Device) needsStages(g *plan.Graph) bool {
	return slices.ContainsFunc(g.Nodes, func(n plan.Node) bool { return d.hostGuards(n.Task) }) && !plan.Contains[*plan.Loop](g)
}

// A stagedProgram is programs that run in turn. Each that has foreign work is skipped after a fault.
type stagedProgram struct {
	device *Device
	stages []*program
}

func (d *Device) compileStages(g *plan.Graph) (backend.Program, error) {
	graphs, err := d.cut(g)
	if err != nil {
		return nil, err
	}
	s := &stagedProgram{device: d}
	for _, graph := range graphs {
		p, err := d.newProgram(graph)
		if err != nil {
			s.Close()
			return nil, err
		}
		s.stages = append(s.stages, p)
	}
	return s, nil
}

func (s *stagedProgram) Launch(q backend.Queue) error {
	for _, p := range s.stages {
		if err := p.Launch(q); err != nil {
			return err
		}
	}
	return nil
}

func (s *stagedProgram) Update(g *plan.Graph) bool {
	if !s.device.needsStages(g) {
		return false
	}
	graphs, err := s.device.cut(g)
	return err == nil && slices.EqualFunc(s.stages, graphs, (*program).Update)
}

func (s *stagedProgram) Close() {
	for _, p := range s.stages {
		p.Close()
	}
}

// cut returns the stages of a graph. Each node is in the earliest that it can be, and
// work that only the host can skip is in a later one than any kernel before it that may fault.
func (d *Device) cut(g *plan.Graph) ([]*plan.Graph, error) {
	type placement struct {
		stage, position int
		safeStage       int // the first in which this node and all before it are known not to have faulted
	}
	var stages []*plan.Graph
	places := make([]placement, len(g.Nodes))
	for i, n := range g.Nodes {
		at := &places[i]
		for _, dep := range n.Deps {
			at.stage = max(at.stage, places[dep].stage)
			at.safeStage = max(at.safeStage, places[dep].safeStage)
		}
		if d.hostGuards(n.Task) {
			at.stage = max(at.stage, at.safeStage)
		}
		mayFault, err := d.mayFault(n.Task)
		if err != nil {
			return nil, n.Site.Wrap(err)
		}
		if mayFault {
			at.safeStage = at.stage + 1
		}

		var deps []int // within the stage
		for _, dep := range n.Deps {
			if places[dep].stage == at.stage {
				deps = append(deps, places[dep].position)
			}
		}
		if at.stage == len(stages) {
			stages = append(stages, new(plan.Graph))
		}
		stage := stages[at.stage]
		at.position = len(stage.Nodes)
		n.Deps = deps
		stage.Nodes = append(stage.Nodes, n)
	}
	return stages, nil
}

// mayFault reports whether a task has a kernel with a check that could not be proved. It compiles them.
func (d *Device) mayFault(t plan.Task) (bool, error) {
	var kernels []plan.Task
	eachLeaf(plan.GraphOf(t), func(leaf plan.Task) {
		switch leaf := leaf.(type) {
		case *plan.Folded, *plan.Persistent:
			kernels = append(kernels, leaf)
		case *plan.Launch:
			if leaf.Range.Size() > 0 {
				kernels = append(kernels, leaf)
			}
		}
	})
	for _, kernel := range kernels {
		m, err := d.moduleOf(kernel)
		if err != nil {
			return false, err
		}
		m.drop()
		if m.mayFault {
			return true, nil
		}
	}
	return false, nil
}

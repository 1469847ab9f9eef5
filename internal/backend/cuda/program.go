package cuda

// This file builds driver graphs of kernel nodes.

import (
	"errors"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

type program struct {
	encoder
	nodes    []built
	exec     driver.Exec
	linked   linkState // of the encoder's link
	prints   bool
	mayFault bool // so far, while it is being built or updated
	foreign  bool // it has foreign work
	loops    bool
	branches bool
	graph    int             // the ticket of the driver graph and its executable
	modules  map[*module]int // how often the graph holds each
	memory   []plan.Memory
	spare    span // what is left of the latest allocation

	// While it is being built.
	slot      uint64 // the next one that is free
	innermost uint64 // the slot of the loop whose body is being filled, or 0
	depth     int    // of conditional bodies
}

// Compile implements [backend.Compiler].
func (d *Device) Compile(g *plan.Graph) (backend.Program, error) {
	if d.needsStages(g) {
		return d.compileStages(g)
	}
	p, err := d.newProgram(g)
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (d *Device) newProgram(g *plan.Graph) (*program, error) {
	p := &program{encoder: encoder{device: d}, modules: map[*module]int{}}
	err := d.awaitZeros(g)
	if err == nil {
		err = p.build(g)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *program) build(g *plan.Graph) (err error) {
	g = resumable(g)
	slots := 0
	plan.Walk(g, func(t plan.Task) {
		switch t.(type) {
		case *plan.Loop:
			p.loops, slots = true, slots+1
		case *plan.Branch:
			p.branches, slots = true, slots+1
		}
	})
	if slots > 0 && !p.device.warmedUp.Swap(true) {
		p.device.warmUp(g)
	}
	if p.link, err = p.alloc(controlBytes + slots*slotBytes); err != nil {
		return err
	}
	p.slot = p.link + uint64(controlBytes)

	ctx, exec, modules := p.device.ctx, new(driver.Exec), p.modules
	graph, err := ctx.NewGraph()
	if err != nil {
		return err
	}
	p.graph = p.device.owned.addGraph(func() (err error) { // the graph is kept because Update names its nodes
		if *exec != 0 {
			err = ctx.DestroyExec(*exec)
		}
		err = errors.Join(err, ctx.DestroyGraph(graph))
		for m, holds := range modules {
			m.holders.Add(-int64(holds))
		}
		return err
	})
	var first []driver.Node
	if p.loops {
		first = make([]driver.Node, 1)
		if first[0], err = p.addControl(graph, nil, ptx.EntryBegin, p.link, p.slot+uint64(slots*slotBytes)); err != nil {
			return err
		}
	}
	if p.nodes, err = p.fill(graph, first, g, nil); err != nil {
		return err
	}
	err = p.device.card.withRoom(func() (err error) {
		p.exec, err = ctx.Instantiate(graph)
		return err
	})
	if err == nil {
		*exec = p.exec
	}
	return err
}

func (p *program) Launch(on backend.Queue) error {
	q := on.(*queue)
	if p.foreign {
		if faulted, err := q.hasFaulted(); faulted || err != nil {
			return err
		}
	}
	if p.prints {
		for m := range p.modules {
			if err := q.expectLinesOf(m); err != nil {
				return err
			}
		}
	}
	if err := p.linkTo(q); err != nil {
		return err
	}
	return q.start(p)
}

func (p *program) Close() {
	if p.loops || p.branches {
		p.device.bury(p.graph)
	} else {
		p.device.owned.release(p.graph)
	}
	for _, memory := range p.memory {
		p.device.Free(memory)
	}
}

// alloc returns zeroed memory that lasts as long as the program.
func (p *program) alloc(bytes int) (address uint64, err error) {
	bytes = ceilDiv(bytes, 128) * 128
	if bytes > p.spare.bytes {
		size := max(bytes, 4<<10<<min(len(p.memory), 8))
		memory, err := p.device.allocZeroed(size)
		if err != nil {
			return 0, err
		}
		p.spare = span{memory.Device, size}
		p.memory = append(p.memory, memory)
	}
	p.spare.bytes -= bytes
	return p.spare.address + uint64(p.spare.bytes), nil
}

// scratchFor gives each node memory of its own, since nodes may run at once.
func (p *program) scratchFor(n *built, bytes int) (_ uint64, err error) {
	if bytes > n.scratch.bytes {
		n.scratch.bytes = bytes
		n.scratch.address, err = p.alloc(bytes)
	}
	return n.scratch.address, err
}

func (p *program) encode(n *built, l *plan.Launch, site errs.Site) (*driver.Launch, *module, error) {
	p.loop = n.loop
	return p.encoder.encode(l, site, func(bytes int) (uint64, error) { return p.scratchFor(n, bytes) })
}

// keep takes over the caller's hold on the module that a node runs.
func (p *program) keep(n *built, m *module) {
	n.module = m
	p.modules[m]++
	p.prints = p.prints || m.prints
	p.mayFault = p.mayFault || m.mayFault
}

// fill adds the nodes of g to graph, after first. The last is given the decision.
func (p *program) fill(graph driver.Graph, first []driver.Node, g *plan.Graph, decision []uint64) (nodes []built, err error) {
	nodes = make([]built, len(g.Nodes))
	var deps []driver.Node
	for i, follows := range narrowed(g) {
		n := &nodes[i]
		n.Node, n.loop = g.Nodes[i], p.innermost
		deps = deps[:0]
		if len(follows) == 0 {
			deps = append(deps, first...)
		}
		for _, d := range follows {
			deps = append(deps, nodes[d].handle)
		}
		if i == len(nodes)-1 {
			n.decision = decision
		}
		switch t := n.Task.(type) {
		case *plan.Loop:
			err = p.addLoop(graph, deps, n, t)
		case *plan.Branch:
			err = p.addBranch(graph, deps, n, t)
		case *plan.Folded, *plan.Persistent:
			err = p.addCompound(graph, deps, n)
		case *plan.Foreign:
			err = p.addForeign(graph, deps, n, t)
		case *plan.Stamp:
			n.handle, err = p.addStamp(graph, deps, t)
		default:
			err = p.addKernels(graph, deps, n)
		}
		if err != nil {
			return nil, n.Site.Wrap(err)
		}
	}
	return nodes, nil
}

func (p *program) addKernels(graph driver.Graph, deps []driver.Node, n *built) (err error) {
	var one [1]*plan.Launch
	kernels := plan.Kernels(one[:0], n.Task)
	if n.single = len(kernels) == 1; len(kernels) == 0 {
		n.handle, err = p.device.ctx.AddEmpty(graph, deps)
	}
	for i := 0; i < len(kernels) && err == nil; i++ {
		if i > 0 {
			deps = []driver.Node{n.handle}
		}
		err = p.addKernel(graph, deps, n, kernels[i])
	}
	return err
}

func (p *program) addKernel(graph driver.Graph, deps []driver.Node, n *built, l *plan.Launch) error {
	launch, m, err := p.encode(n, l, n.Site)
	if err != nil {
		return err
	}
	p.keep(n, m)
	n.handle, err = p.device.ctx.AddKernel(graph, deps, launch)
	return err
}

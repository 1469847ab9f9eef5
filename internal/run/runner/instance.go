package runner

// This file makes a plan runnable: it optimises the plan, allocates its temporaries, compiles
// what the device can run alone, and leaves the rest for the host to walk.

import (
	"errors"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/plan/optimise"
	"github.com/braid-gpu/braid/internal/run/memory"
)

// An Instance is a plan with its own temporaries and compiled graphs. It has one run at a time.
type Instance struct {
	plan *plan.Plan
	walk *walk
}

// Plan returns the plan that the instance was made from, as it was before optimising.
func (in *Instance) Plan() *plan.Plan { return in.plan }

// Run starts the instance after a runner's earlier work. It has ended once the runner has drained.
func (in *Instance) Run(r *Runner) { in.walk.run(r) }

// Resources is what must be released when an instance is no longer needed. It refers to no
// host function, so the garbage collector can release it even if one refers to the executable.
// The zero Resources is empty.
type Resources struct {
	device *Device

	// An entry of either is nil once a later instance has taken it over.
	temps  []*memory.Allocation
	graphs []backend.CompiledGraph
}

// Release gives up the resources, which may be nil, and leaves them empty. No run may be using them.
func (res *Resources) Release() {
	if res == nil || res.device == nil {
		return
	}
	res.device.Clients.UnlessClosed(func() {
		for _, compiled := range res.graphs {
			if compiled != nil {
				compiled.Close()
			}
		}
	})
	for _, a := range res.temps {
		if a != nil {
			a.Close()
		}
	}
	res.temps = nil
	res.graphs = nil
}

// InstantiateOnce makes an instance for one run, for which less is worth compiling. The plan's
// arrays must be held and allocated. Even if it fails, the caller must release the resources.
func (d *Device) InstantiateOnce(p *plan.Plan) (*Instance, *Resources, error) {
	res := &Resources{device: d}
	in, err := builder{device: d, made: res, old: new(Resources)}.build(p, true)
	return in, res, err
}

// Instantiate is like InstantiateOnce, but for many runs. It takes what it can reuse out of an
// earlier instance's resources, which may be empty.
func (d *Device) Instantiate(p *plan.Plan, old *Resources) (*Instance, *Resources, error) {
	res := &Resources{device: d}
	in, err := builder{device: d, made: res, old: old}.build(p, false)
	return in, res, err
}

// Optimised returns the plan that an instance for many runs would run. It adds to report unless that is nil.
func (d *Device) Optimised(p *plan.Plan, report *optimise.Report) *plan.Plan {
	return d.optimised(p, optimise.Options{Report: report})
}

func (d *Device) optimised(p *plan.Plan, options optimise.Options) *plan.Plan {
	if !d.settings.IsOptimising() {
		return p
	}
	options.HostSteers = d.settings.HostSteers
	return optimise.Plan(p, d.Target, &d.kernels, options)
}

// needsHost reports whether a task cannot be part of a compiled graph. Without conditional
// nodes that goes for a foreign kernel too, as only the host can then skip it after a fault.
func (d *Device) needsHost(t plan.Task) bool {
	if plan.NeedsHost(t) {
		return true
	}
	deviceSteers := d.Target.Conditionals && !d.settings.HostSteers
	if deviceSteers {
		return false
	}
	foreign, isForeign := t.(*plan.Foreign)
	isForeignKernel := isForeign && foreign.Kernel != nil
	return isForeignKernel || plan.Contains[*plan.Loop](t) || plan.Contains[*plan.Branch](t)
}

// A builder makes one instance. It takes over a temporary or a compiled graph from the old resources
// where the one at the same index will do, which it mostly will after a small change to the plan.
type builder struct {
	device *Device
	made   *Resources
	old    *Resources
}

func (b builder) build(original *plan.Plan, once bool) (*Instance, error) {
	d := b.device
	admitted, err := d.Admit(original.Graph, 0)
	if err != nil {
		return nil, err
	}
	p := original
	if admitted != original.Graph {
		p = new(*original)
		p.Graph = admitted.(*plan.Graph)
	}
	optimised := d.optimised(p, optimise.Options{Once: once})
	g, err := b.layOut(optimised, once)

	// Temporaries of the optimiser's own must not fail a plan that fits without them.
	addedTemps := len(optimised.Temps) > len(p.Temps)
	if addedTemps && errors.Is(err, errs.ErrOutOfMemory) {
		b.made.Release()
		b.old.Release()
		for _, temp := range p.Temps {
			temp.Storage = nil
		}
		optimised = d.optimised(p, optimise.Options{Once: once, NoSpareMemory: true})
		g, err = b.layOut(optimised, once)
	}
	if err != nil {
		return nil, err
	}

	w, err := b.walkOf(g, once)
	if err != nil {
		return nil, err
	}
	return &Instance{plan: original, walk: w}, nil
}

// layOut gives memory to a plan's temporaries, and returns the graph to run.
func (b builder) layOut(p *plan.Plan, once bool) (*plan.Graph, error) {
	g, slots := p.Layout(once)
	for _, slot := range slots {
		a := b.nextTemp(slot.Bytes)
		for _, temp := range slot.Temps {
			temp.Storage = a
		}
		if err := a.Allocate(); err != nil {
			return nil, slot.Temps[0].Made.Wrap(err)
		}
	}
	return g, nil
}

// nextTemp adds an allocation to the resources, and returns it.
func (b builder) nextTemp(bytes int) *memory.Allocation {
	i := len(b.made.temps)
	var a *memory.Allocation
	if i < len(b.old.temps) && b.old.temps[i].Bytes() == bytes {
		a = b.old.temps[i]
		b.old.temps[i] = nil
	} else {
		a = b.device.Memory.NewTemp(bytes)
	}
	b.made.temps = append(b.made.temps, a)
	return a
}

// walkOf returns the steps for a graph. On an asynchronous device, each part that needs no host is one step.
func (b builder) walkOf(g *plan.Graph, once bool) (*walk, error) {
	nodes := g.Nodes
	if b.device.IsAsynchronous() {
		nodes = plan.Partition(g, b.device.needsHost)
	}
	steps := make([]step, len(nodes))
	for i, n := range nodes {
		steps[i] = step{task: n.Task, site: n.Site, deps: int32(len(n.Deps))}
		steps[i].briefCost = briefCostOf(n.Task, &b.device.Target.Workers)
		for _, dep := range n.Deps {
			steps[dep].next = append(steps[dep].next, int32(i))
		}
		if err := b.prepare(&steps[i], once); err != nil {
			return nil, n.Site.Wrap(err)
		}
	}
	return newWalk(steps), nil
}

// prepare gives a step the compiled graph or the bodies that its task needs.
func (b builder) prepare(s *step, once bool) (err error) {
	switch t := s.task.(type) {
	case *plan.Graph:
		s.lingers = plan.Contains[*plan.Loop](t)
		hasControl := s.lingers || plan.Contains[*plan.Branch](t)
		// Launching kernels one by one is cheaper than building a graph to launch once.
		if hasControl || !once {
			s.compiled, err = b.nextCompiled(t)
		}
	case *plan.Branch:
		s.lingers = true
		s.bodies, err = b.bodies(t.Cases...)
	case *plan.Loop:
		s.lingers = true
		s.bodies, err = b.bodies(t.Body)
	case *plan.Host, *plan.Signal:
		s.lingers = true
	}
	return err
}

// bodies returns walks for the bodies of a branch or loop, which may run many times.
func (b builder) bodies(graphs ...*plan.Graph) ([]*walk, error) {
	walks := make([]*walk, len(graphs))
	for i, g := range graphs {
		w, err := b.walkOf(g, false)
		if err != nil {
			return nil, err
		}
		walks[i] = w
	}
	return walks, nil
}

// nextCompiled compiles a graph or updates an old one to it, adds that to the resources, and returns it.
func (b builder) nextCompiled(g *plan.Graph) (backend.CompiledGraph, error) {
	i := len(b.made.graphs)
	if i < len(b.old.graphs) && b.old.graphs[i].Update(g) {
		updated := b.old.graphs[i]
		b.old.graphs[i] = nil
		b.made.graphs = append(b.made.graphs, updated)
		return updated, nil
	}
	compiled, err := b.device.compiler.Compile(g)
	if err != nil {
		return nil, err
	}
	b.made.graphs = append(b.made.graphs, compiled)
	return compiled, nil
}

package engine

// This file makes a plan runnable: it allocates its temporaries, compiles what
// the device can run alone, and schedules the rest on the host.

import (
	"errors"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/plan/optimise"
)

// An instance is a plan with its own temporaries and programs. It has one run at a time.
type instance struct {
	plan      *plan.Plan
	schedule  *schedule
	resources *resources
}

// resources is what an instance must release. It refers to no host function,
// so the garbage collector can release it even if one refers to the executable.
type resources struct {
	device   *Device
	temps    []*allocation
	programs []backend.Program
}

func (r *resources) release() {
	if r == nil {
		return
	}
	_ = r.device.use(func() error { // a closed device has released everything
		for _, p := range r.programs {
			if p != nil {
				p.Close()
			}
		}
		return nil
	})
	for _, a := range r.temps {
		if a != nil {
			a.close()
		}
	}
	r.temps, r.programs = nil, nil
}

// Optimised returns the plan that the device runs for p, and adds to report unless that is nil.
func (d *Device) Optimised(p *plan.Plan, once bool, report *optimise.Report) *plan.Plan {
	return d.optimised(p, optimise.Options{Once: once, Report: report})
}

func (d *Device) optimised(p *plan.Plan, options optimise.Options) *plan.Plan {
	if !d.Optimises {
		return p
	}
	options.HostSteers = d.HostSteers
	return optimise.Plan(p, &d.target, &d.fused, options)
}

// checkSupport returns an UnsupportedError if a task launches a kernel that the device cannot run.
func (d *Device) checkSupport(t plan.Task, site errs.Site) error {
	if d.supportsEveryKernel {
		return nil
	}
	return plan.CheckSupport(t, &d.target.Capabilities, site)
}

// An instantiation is the making of one instance.
type instantiation struct {
	*resources
	old *resources
}

// instantiate needs the plan's arrays to be held and allocated. If it will run
// only once, less is compiled. It takes what it can reuse out of old, which may be nil.
// Even if it fails, the caller must release the instance's resources.
func (d *Device) instantiate(p *plan.Plan, once bool, old *resources) (_ *instance, err error) {
	in := instantiation{&resources{device: d}, old}
	if old == nil {
		in.old = &resources{device: d}
	}
	inst := &instance{plan: p, resources: in.resources}
	if err := d.checkSupport(p.Graph, 0); err != nil {
		return inst, err
	}
	better := d.optimised(p, optimise.Options{Once: once})
	g, err := in.layOut(better, once)

	// Temporaries of the optimiser's own must not fail a program that fits without them.
	if errors.Is(err, errs.ErrOutOfMemory) && len(better.Temps) > len(p.Temps) {
		in.release()
		in.old.release()
		for _, b := range p.Temps {
			b.Storage = nil
		}
		g, err = in.layOut(d.optimised(p, optimise.Options{Once: once, NoSpareMemory: true}), once)
	}
	if err != nil {
		return inst, err
	}
	inst.schedule, err = in.schedule(g, once)
	return inst, err
}

// layOut gives memory to a plan's temporaries, and returns the graph to run.
func (in instantiation) layOut(p *plan.Plan, once bool) (*plan.Graph, error) {
	g, slots := p.Layout(once)
	for i, slot := range slots {
		a := &allocation{device: in.device, bytes: slot.Bytes}
		if i < len(in.old.temps) && in.old.temps[i].bytes == slot.Bytes {
			a, in.old.temps[i] = in.old.temps[i], nil
		}
		in.temps = append(in.temps, a)
		for _, b := range slot.Temps {
			b.Storage = a
		}
		if err := a.allocate(); err != nil {
			return nil, slot.Temps[0].Made.Wrap(err)
		}
	}
	return g, nil
}

// needsHost reports whether a task cannot be part of a compiled graph. Without conditional
// nodes that goes for foreign work too, as only the host can then skip it after a fault.
func (d *Device) needsHost(t plan.Task) bool {
	if plan.NeedsHost(t) {
		return true
	}
	foreign, isForeign := t.(*plan.Foreign)
	isForeignKernel := isForeign && foreign.Kernel != nil
	hostSteers := d.HostSteers || !d.target.Conditionals
	return hostSteers && (plan.Contains[*plan.Loop](t) || plan.Contains[*plan.Branch](t) || isForeignKernel)
}

func (in instantiation) schedule(g *plan.Graph, once bool) (*schedule, error) {
	nodes := g.Nodes
	if in.device.compiler != nil {
		nodes = plan.Partition(g, in.device.needsHost)
	}
	steps := make([]step, len(nodes))
	for i, n := range nodes {
		s := &steps[i]
		s.task, s.site, s.deps = n.Task, n.Site, int32(len(n.Deps))
		for _, d := range n.Deps {
			steps[d].next = append(steps[d].next, int32(i))
		}
		if err := in.prepare(s, once); err != nil {
			return nil, n.Site.Wrap(err)
		}
	}
	return newSchedule(steps), nil
}

func (in instantiation) prepare(s *step, once bool) (err error) {
	var bodies []*plan.Graph
	switch t := s.task.(type) {
	case *plan.Graph:
		s.lingers = plan.Contains[*plan.Loop](t)
		// Launching kernels one by one is cheaper than building a graph to launch once.
		if s.lingers || plan.Contains[*plan.Branch](t) || !once {
			s.program, err = in.compile(t)
		}
		return err
	case *plan.Branch:
		bodies, s.lingers = t.Cases, true
	case *plan.Loop:
		bodies, s.lingers = []*plan.Graph{t.Body}, true
	case *plan.Host, *plan.Signal:
		s.lingers = true
	}
	for _, g := range bodies {
		body, err := in.schedule(g, false)
		if err != nil {
			return err
		}
		s.bodies = append(s.bodies, body)
	}
	return nil
}

func (in instantiation) compile(g *plan.Graph) (p backend.Program, err error) {
	if i := len(in.programs); i < len(in.old.programs) && in.old.programs[i].Update(g) {
		p, in.old.programs[i] = in.old.programs[i], nil
	} else if p, err = in.device.compiler.Compile(g); err != nil {
		return nil, err
	}
	in.programs = append(in.programs, p)
	return p, nil
}

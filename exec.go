package braid

import (
	"cmp"
	"sync"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/engine"
)

// An Exec is a graph compiled for its device. Its launches run one after
// another, in the order made, whichever streams they are on. Each Exec has its
// own temporaries, so several from one graph can run side by side.
type Exec struct {
	home *engine.Device
	exec *engine.Exec

	mu       sync.Mutex
	graph    *snapshot
	first    *Graph // that it was instantiated from
	disabled map[int]bool
	plan     *plan.Plan // nil after a change
	temps    plan.TempLaunch
	race     error // that is certain in plan, and so fails its launches
	closed   bool
	lost     error // a misuse that had no stream to go to
}

// Instantiate compiles the graph as it is now. It returns the first error made in building it.
func (g *Graph) Instantiate() (*Exec, error) { return g.instantiate(errs.Caller()) }

func (g *Graph) instantiate(site errs.Site) (*Exec, error) {
	s, err := g.snapshot()
	if err != nil {
		return nil, site.Wrap(err)
	}
	e := &Exec{graph: s, first: g, disabled: map[int]bool{}}
	e.home, _ = g.device.engine() // or else there would be no snapshot
	if err = e.lower(site); err == nil {
		e.exec, err = e.home.NewExec(e.plan)
	}
	if err != nil {
		return nil, site.Wrap(err)
	}
	return e, nil
}

// Submit launches the graph on s. It instantiates the graph on first use, and
// brings that executable up to date if the graph has changed since.
func (g *Graph) Submit(s *Stream) {
	site := errs.Caller()
	e, err := g.submittable(site)
	if err == nil {
		e.launch(s, site)
	} else if s.check() == nil {
		s.do(site, g.failed(site, err))
	} else {
		g.failed(site, err).Orphan(site, err)
	}
}

func (g *Graph) submittable(site errs.Site) (_ *Exec, err error) {
	if g == nil {
		return nil, errNilGraph
	}
	g.submitMu.Lock()
	defer g.submitMu.Unlock()
	if g.exec == nil {
		g.exec, err = g.instantiate(site)
		return g.exec, err
	}
	var changes int
	if err = g.locked(func() error { changes = g.changes; return nil }); err != nil || changes == g.exec.graph.changes {
		return g.exec, err
	}
	s, err := g.snapshot()
	if err != nil {
		return nil, err
	}
	return g.exec, g.exec.change(func() error { g.exec.graph = s; return nil })
}

// lower brings the plan up to date.
func (e *Exec) lower(site errs.Site) error {
	if e.plan != nil {
		return nil
	}
	task, err := e.graph.op(e.disabled).Task()
	if err != nil {
		return err
	}
	p, err := plan.Flatten(task, site)
	if err != nil {
		return err
	}
	e.plan, e.race, e.temps = p, p.CertainRace(), plan.TempLaunch{}
	if len(p.Temps) > 0 {
		e.temps = plan.TempUsesOf(task).ForLaunch()
	}
	return nil
}

var errNilExec = errs.Invalid("the executable is nil or did not come from Instantiate")

// locked calls f with the executable locked, unless it is unusable.
func (e *Exec) locked(f func() error) error {
	if e == nil || e.exec == nil {
		return errNilExec
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return errs.Closed("the executable")
	}
	return f()
}

// Launch submits a run of the graph to s. If s is capturing, it records the
// graph as a child with zeroed temporaries of its own, after any earlier launch
// of e in the same capture.
//
// The launch fails with a [*MissingEdge], and runs nothing, if two enabled nodes that
// no path orders are certain to touch the same element and one of them writes it.
func (e *Exec) Launch(s *Stream) { e.launch(s, errs.Caller()) }

func (e *Exec) launch(s *Stream, site errs.Site) {
	if err := s.check(); err != nil {
		e.orphan(site, err)
		return
	}
	var (
		p         *plan.Plan
		whole     core.Op
		capturing = s.capture.Load() != nil
	)
	err := e.locked(func() error {
		if e.home != s.home {
			return errs.Invalid("the executable is on another device")
		}
		if err := e.lower(site); err != nil {
			return err
		}
		if e.race != nil {
			return e.race
		}
		p = e.plan
		if capturing {
			whole = e.graph.op(e.disabled)
			return nil
		}
		return e.temps.Submit()
	})
	switch {
	case err != nil:
		s.do(site, core.Seq(core.Failed(site, err), e.op()))
	case capturing:
		if !s.recordLaunch(e, whole, site) { // the capture has just ended
			s.stream.Launch(e.exec, p, site)
		}
	default:
		s.stream.Launch(e.exec, p, site)
	}
}

// orphan takes the error of a launch that had no stream. The executable's Close reports it, or else the device's.
func (e *Exec) orphan(site errs.Site, err error) {
	if e == nil || e.exec == nil {
		return
	}
	err = site.Wrap(err)
	e.op().Refuse(site, err)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.lost == nil {
		e.lost = err
		e.home.Lost(err)
	}
}

// op returns what a launch would run, even if e is closed.
func (e *Exec) op() core.Op {
	if e == nil || e.exec == nil {
		return core.Op{}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.graph.op(e.disabled)
}

// change calls edit with the executable locked, and has the next launch take up the result.
func (e *Exec) change(edit func() error) error {
	return e.locked(func() error {
		err := cmp.Or(e.home.Err(), edit())
		if err == nil {
			e.plan = nil
		}
		return err
	})
}

func (e *Exec) has(n *Node) error {
	g := n.owner()
	if g != e.first && g != e.graph.graph {
		return errs.Invalid("%v is not of the executable's graph", n)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if n.id >= len(e.graph.ops) {
		return errs.Invalid("%v was added after the graph was instantiated", n)
	}
	return g.has(n)
}

// Set replaces a node's op in later launches. The graph is not changed.
//
// The next launch plans the graph again. New arguments for a kernel, copy, fill,
// upload or download seldom compile anything, while a change of structure does.
func (e *Exec) Set(n *Node, op Op) error {
	site := errs.Caller()
	return site.Wrap(e.change(func() error {
		task, err := core.Op(op).Task()
		if err = cmp.Or(e.has(n), err, e.home.Check(task, site)); err == nil {
			e.graph.ops[n.id] = core.Op(op)
			e.graph.order[e.graph.position[n.id]].Site = site
		}
		return err
	}))
}

// SetEnabled turns a node on or off in later launches. A node that is off does
// nothing but keeps its edges, and stays off through Set and Update.
func (e *Exec) SetEnabled(n *Node, enabled bool) error {
	return errs.Caller().Wrap(e.change(func() error {
		err := e.has(n)
		if err == nil {
			e.disabled[n.id] = !enabled
		}
		return err
	}))
}

// Update takes the ops for later launches from g, which must have the same number
// of nodes, added in the same order and with the same edges. After that, the
// nodes of either graph name those of the executable.
func (e *Exec) Update(g *Graph) error {
	site := errs.Caller()
	s, err := g.snapshot()
	if err != nil {
		return site.Wrap(err)
	}
	return site.Wrap(e.change(func() error {
		if g.device != e.first.device {
			return errs.Invalid("the graph is on another device")
		}
		if !s.sameShape(e.graph) {
			return errs.Invalid("the graph's %d nodes and their edges differ from the executable's %d", len(s.ops), len(e.graph.ops))
		}
		task, err := s.op(nil).Task()
		if err = cmp.Or(err, e.home.Check(task, site)); err == nil {
			e.graph = s
		}
		return err
	}))
}

// Close waits for the executable's launches, releases it, and refuses later use.
// It returns an error if Launch was ever given a nil stream.
func (e *Exec) Close() error {
	if e == nil || e.exec == nil {
		return errs.Caller().Wrap(errNilExec)
	}
	e.mu.Lock()
	lost := e.lost
	e.closed, e.lost = true, nil
	e.mu.Unlock()
	e.exec.Close()
	e.home.Told(lost)
	return lost
}

package graph

import (
	"cmp"
	"sync"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/plan/optimise"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/engine"
	"github.com/braid-gpu/braid/internal/run/stream"
)

// An Exec is a graph compiled for its device. A change only drops its plan. The next launch makes
// a new one, and the engine's executable takes that up when the launch's turn comes.
type Exec struct {
	device   *engine.Device
	compiled *stream.Exec // nil unless the Exec came from Instantiate
	first    *Graph       // that it was instantiated from

	mu       sync.Mutex
	snapshot *snapshot
	disabled map[int]bool // by the id of the node
	closed   bool
	lost     error // a misuse that had no stream to go to

	// These follow from the snapshot and from what is disabled.
	plan  *plan.Plan      // nil after a change
	race  error           // that is certain in the plan, and so fails its launches
	temps plan.TempLaunch // what a launch does with the user's temporaries
}

var errNilExec = errs.Invalid("the executable is nil or did not come from Instantiate")

// Instantiate compiles the graph as it is. It returns the first error made in building it.
func (g *Graph) Instantiate(site errs.Site) (*Exec, error) {
	s, err := g.snapshot()
	if err != nil {
		return nil, err
	}
	e := &Exec{snapshot: s, first: g, disabled: map[int]bool{}}
	e.device, _ = g.device.Engine() // or else there would be no snapshot
	if err := e.updatePlan(site); err != nil {
		return nil, err
	}
	e.compiled, err = e.device.NewExec(e.plan)
	if err != nil {
		return nil, err
	}
	return e, nil
}

// OwnExec returns the executable that Graph.Submit launches. It instantiates the graph on
// first use, and brings that executable up to date if the graph has changed since.
func (g *Graph) OwnExec(site errs.Site) (*Exec, error) {
	if g == nil {
		return nil, errNilGraph
	}
	g.submitMu.Lock()
	defer g.submitMu.Unlock()
	if g.exec == nil {
		exec, err := g.Instantiate(site)
		g.exec = exec
		return exec, err
	}

	var isCurrent bool
	err := g.locked(func() error {
		isCurrent = g.changes == g.exec.snapshot.changes
		return nil
	})
	if err != nil || isCurrent {
		return g.exec, err
	}
	s, err := g.snapshot()
	if err != nil {
		return nil, err
	}
	err = g.exec.change(func() error {
		g.exec.snapshot = s
		return nil
	})
	return g.exec, err
}

func (e *Exec) isValid() bool { return e != nil && e.compiled != nil }

// locked calls f with the executable locked, unless it is unusable.
func (e *Exec) locked(f func() error) error {
	if !e.isValid() {
		return errNilExec
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return errs.Closed("the executable")
	}
	return f()
}

// updatePlan makes the plan unless it is current. It needs e.mu.
func (e *Exec) updatePlan(site errs.Site) error {
	if e.plan != nil {
		return nil
	}
	task, err := e.snapshot.op(e.disabled).Task()
	if err != nil {
		return err
	}
	p, err := plan.Flatten(task, site)
	if err != nil {
		return err
	}
	e.plan = p
	e.race = p.CertainRace()
	e.temps = plan.TempLaunch{}
	if len(p.Temps) > 0 {
		e.temps = plan.TempUsesOf(task).ForLaunch()
	}
	return nil
}

// A Launch is one run of an executable that has passed its checks.
type Launch struct {
	Op core.Op // what it runs; set only for a launch that is to be captured

	compiled *stream.Exec
	plan     *plan.Plan
}

// Submit queues the launch on a stream.
func (l *Launch) Submit(s *stream.Stream, site errs.Site) { s.Launch(l.compiled, l.plan, site) }

// NewLaunch returns a run of the executable as it is, for a stream of a device.
func (e *Exec) NewLaunch(device *engine.Device, captured bool, site errs.Site) (Launch, error) {
	var launch Launch
	err := e.locked(func() error {
		if e.device != device {
			return errs.Invalid("the executable is on another device")
		}
		if err := e.updatePlan(site); err != nil {
			return err
		}
		if e.race != nil {
			return e.race
		}
		launch.compiled = e.compiled
		launch.plan = e.plan
		if captured {
			launch.Op = e.snapshot.op(e.disabled)
			return nil
		}
		return e.temps.Submit()
	})
	return launch, err
}

// FailedOp returns an op that fails with err in place of a launch. It holds the
// executable's ops so that the events they record pass the error on.
func (e *Exec) FailedOp(site errs.Site, err error) core.Op {
	return core.Seq(core.Failed(site, err), e.op())
}

// op returns what a launch would run, even if e is closed.
func (e *Exec) op() core.Op {
	if !e.isValid() {
		return core.Op{}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.snapshot.op(e.disabled)
}

// Lose takes the error of a launch that had no stream. The executable's Close reports it, or else the device's.
func (e *Exec) Lose(site errs.Site, err error) {
	if !e.isValid() {
		return
	}
	err = site.Wrap(err)
	e.op().Refuse(site, err)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.lost == nil {
		e.lost = err
		e.device.Lose(err)
	}
}

// change calls edit with the executable locked, and has the next launch take up the result.
func (e *Exec) change(edit func() error) error {
	return e.locked(func() error {
		if err := e.device.Err(); err != nil {
			return err
		}
		if err := edit(); err != nil {
			return err
		}
		e.plan = nil
		return nil
	})
}

// has returns an error unless a node names one of the executable's. It needs e.mu.
func (e *Exec) has(n *Node) error {
	g := n.Graph()
	if g != e.first && g != e.snapshot.graph {
		return errs.Invalid("%v is not of the executable's graph", n)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if n.id >= len(e.snapshot.ops) {
		return errs.Invalid("%v was added after the graph was instantiated", n)
	}
	return g.has(n)
}

// checkOp returns an error if an op is invalid, or uses an array that the executable cannot.
func (e *Exec) checkOp(op core.Op, site errs.Site) error {
	task, err := op.Task()
	if err != nil {
		return err
	}
	return e.device.Memory().Check(task, site)
}

// Set replaces a node's op in later launches.
func (e *Exec) Set(n *Node, op core.Op, site errs.Site) error {
	return e.change(func() error {
		if err := cmp.Or(e.has(n), e.checkOp(op, site)); err != nil {
			return err
		}
		s := e.snapshot
		s.ops[n.id] = op.On(e.first.device)
		s.recording.noteSet(n)
		s.order[s.position[n.id]].Site = site
		return nil
	})
}

// SetEnabled turns a node on or off in later launches.
func (e *Exec) SetEnabled(n *Node, enabled bool) error {
	return e.change(func() error {
		if err := e.has(n); err != nil {
			return err
		}
		e.disabled[n.id] = !enabled
		return nil
	})
}

// Update takes the ops for later launches from a graph of the same shape.
func (e *Exec) Update(g *Graph, site errs.Site) error {
	s, err := g.snapshot()
	if err != nil {
		return err
	}
	return e.change(func() error {
		if g.device != e.first.device {
			return errs.Invalid("the graph is on another device")
		}
		if !s.hasShapeOf(e.snapshot) && !s.isRecordingLike(e.snapshot) {
			return errs.Invalid("the graph's %d nodes and their edges differ from the executable's %d", len(s.ops), len(e.snapshot.ops))
		}
		if err := e.checkOp(s.op(nil), site); err != nil {
			return err
		}
		e.snapshot = s
		return nil
	})
}

// Optimised returns the plan that the next launch would run, and adds to report unless that is nil.
// The plan is a new one, as a launch may be giving memory to that of the executable.
func (e *Exec) Optimised(site errs.Site, report *optimise.Report) (*plan.Plan, error) {
	var p *plan.Plan
	err := e.locked(func() (err error) {
		p, err = e.snapshot.plan(e.disabled, site)
		return err
	})
	if err != nil {
		return nil, err
	}
	return e.device.Optimised(p, report), nil
}

// Explain says in words what the optimiser makes of the next launch, and how its inner loops run.
func (e *Exec) Explain(site errs.Site) (string, error) {
	report := new(optimise.Report)
	p, err := e.Optimised(site, report)
	if err != nil {
		return "", err
	}
	switch {
	case e.device.Settings.ChecksFinite:
		report.Append([]string{"unchanged: BRAID_CHECK=nan turns the optimiser off"})
	case !e.device.Settings.Optimises:
		report.Append([]string{"unchanged: the optimiser is off"})
	}
	err = e.device.WithBackend(func(b backend.Device) error {
		report.Append(b.Explain(p.Graph))
		return nil
	})
	return report.String(), err
}

// Close waits for the executable's launches, releases it, and refuses later use.
// It returns any error that was given to Lose.
func (e *Exec) Close() error {
	if !e.isValid() {
		return errNilExec
	}
	e.mu.Lock()
	lost := e.lost
	e.lost = nil
	e.closed = true
	e.mu.Unlock()

	e.compiled.Close()
	e.device.NoteReported(lost)
	return lost
}

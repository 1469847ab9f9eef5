package braid

// This file records streams' ops into a graph during a capture.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/engine"
)

// captureMu guards every capture, since an event can bring any two together. It
// is taken before a graph's mutex.
var (
	captureMu     sync.Mutex
	lastCaptureID uint64
	lastDo        int // numbers the calls of Do that may be captured
)

type capture struct {
	id     uint64
	graph  *Graph
	origin *Stream
	lift   func() // ends what Global forbids

	// The state of the graph to go back to on failure.
	nodesBefore int
	errBefore   error

	deps      map[*Stream][]*Node // for each member, what its next op follows, perhaps with repeats
	dropped   []*Node
	latest    map[*Exec]*Node // the launch of each
	joins     map[*Node]bool  // the empty nodes that records added
	made      []*plan.Buffer  // by MakeOn
	usesTemps bool
	err       error
	ended     bool
}

// A mark is the record of an event in a capture.
type mark struct {
	capture *capture
	nodes   []*Node
}

func (*mark) IsPoint() {}

func markOf(r *engine.Record) (m *mark) {
	if r != nil {
		m, _ = r.Point.(*mark)
	}
	return m
}

func (c *capture) invalidate(err error) { c.err = cmp.Or(c.err, err) }

// follow makes s a member whose next op also follows nodes.
func (c *capture) follow(s *Stream, nodes []*Node) {
	s.capture.Store(c)
	c.deps[s] = append(c.deps[s], nodes...)
}

// violate invalidates the stream's capture, if it has one, and returns the reason.
func (s *Stream) violate(site errs.Site, call string) (err error) {
	_ = s.capturing(func(c *capture) error {
		err = site.Wrap(fmt.Errorf("%w: %s on a stream that is capturing", ErrCapture, call))
		c.invalidate(err)
		return nil
	})
	return err
}

func (s *Stream) abandonCapture(site errs.Site) {
	if s.violate(site, "Close") != nil {
		_ = s.capturing(func(c *capture) error {
			if c.origin == s {
				c.end(site)
			}
			return nil
		})
	}
}

// splitAtSignals returns ops that do the same, in which each record or wait of a sequence stands alone.
func splitAtSignals(ops []core.Op) (parts []core.Op) {
	for _, op := range ops {
		parts = append(parts, op.SplitAtSignals()...)
	}
	return parts
}

// intercept records the ops that are captured, and returns those to submit. It
// stops at a wait that makes the stream join a capture, since the ops before that
// must be submitted before the rest record any event.
func (s *Stream) intercept(site errs.Site, ops []core.Op) (submit, rest []core.Op) {
	captureMu.Lock()
	defer captureMu.Unlock()
	recorded := map[plan.Event]bool{} // by the ops to submit
	lastDo++
	for i, op := range ops {
		task, err := op.Task()
		signal, _ := task.(*plan.Signal)
		switch c := s.capture.Load(); {
		case c != nil && signal != nil:
			c.signal(s, signal, site)
		case c != nil && err != nil:
			c.invalidate(err)
		case c != nil:
			c.record(s, op, site, lastDo)
		case signal == nil:
			submit = append(submit, op)
		case !signal.Wait:
			submit, recorded[signal.Event] = append(submit, op), true
		case recorded[signal.Event]: // the stream's own order is the wait
		case s.join(signal):
			return submit, ops[i+1:]
		default:
			submit = append(submit, op)
		}
	}
	return submit, nil
}

// join makes s a member of the capture in which the awaited event was recorded, if it can.
func (s *Stream) join(wait *plan.Signal) bool {
	e := wait.Event.(*engine.Event)
	m := markOf(e.Latest())
	if m == nil || m.capture.ended || m.capture.origin.device != s.device || s.closed.Load() || e.Err() != nil {
		return false
	}
	m.capture.follow(s, m.nodes)
	return true
}

// record adds a node for an op that is part of the Do with a number, or of none if that is 0.
func (c *capture) record(s *Stream, op core.Op, site errs.Site, do int) {
	task, _ := op.Task()
	if task == nil || c.err != nil {
		return
	}
	n := c.graph.addFrom(do, plan.SiteOf(task, site), Op(op), c.deps[s])
	c.deps[s] = append(c.deps[s][:0], n)
	c.usesTemps = c.usesTemps || op.UsesTemps()
}

// recordMake gives a new buffer to the stream's capture, and reports whether there is one.
func (s *Stream) recordMake(b *plan.Buffer) bool {
	if s.capture.Load() == nil {
		return false
	}
	return s.capturing(func(c *capture) error {
		b.Capture, c.made = c.id, append(c.made, b)
		return nil
	}) == nil
}

// maxMarked is the most nodes that an event stands for. More get an empty node after them,
// or else joining many streams and forking many would take an edge for each pair.
const maxMarked = 16

// mark returns the point that a member has reached.
func (c *capture) mark(s *Stream, site errs.Site) *mark {
	c.deps[s] = sortedSet(c.deps[s])
	if len(c.deps[s]) > maxMarked {
		join := c.graph.add(site, Op{}, c.deps[s]...)
		c.joins[join], c.deps[s] = true, []*Node{join}
	}
	return &mark{c, slices.Clone(c.deps[s])}
}

// recordLaunch records op as a launch of e, and reports whether the stream is capturing.
func (s *Stream) recordLaunch(e *Exec, op core.Op, site errs.Site) bool {
	return s.capturing(func(c *capture) error {
		op := op.AsLaunch(c.id)
		if _, err := op.Task(); cmp.Or(c.err, err) != nil {
			c.invalidate(site.Wrap(err))
			return nil
		}
		if earlier := c.latest[e]; earlier != nil {
			c.follow(s, []*Node{earlier})
		}
		c.record(s, op, site, 0)
		c.latest[e] = c.deps[s][0]
		return nil
	}) == nil
}

func (c *capture) signal(s *Stream, signal *plan.Signal, site errs.Site) {
	e := signal.Event.(*engine.Event)
	latest := e.Latest()
	var err error
	switch m := markOf(latest); {
	case e.Err() != nil:
		err = e.Err()
	case !signal.Wait && e.Device != s.home:
		err = errs.Invalid("the event to record is on another device")
	case !signal.Wait:
		e.Mark(c.mark(s, site))
	case latest == nil:
	case m == nil:
		err = fmt.Errorf("%w: Wait for work outside the capture; to wait at each launch, add the Wait to the graph by hand", ErrCapture)
	case m.capture != c:
		err = fmt.Errorf("%w: Wait for an event that was recorded in another capture", ErrCapture)
		m.capture.invalidate(site.Wrap(err))
	default:
		c.follow(s, m.nodes)
	}
	c.invalidate(site.Wrap(err))
}

// end returns the capture's tail, unless it fails and sets c.err.
func (c *capture) end(site errs.Site) (tail *Node) {
	g, last := c.graph, sortedSet(c.deps[c.origin])
	c.deps[c.origin] = last
	c.invalidate(site.Wrap(g.locked(func() error {
		if err := cmp.Or(c.err, g.err, c.origin.home.Err(), c.checkJoined()); err != nil {
			return err
		}
		if err := c.checkTemps(); err != nil {
			return err
		}
		g.made = append(g.made, c.made...)
		if len(last) == 1 {
			tail = last[0]
		} else {
			tail = g.append(site, Op{}, last)
		}
		return nil
	})))

	g.mu.Lock()
	defer g.mu.Unlock()
	g.capturing = false
	if c.err != nil {
		g.nodes, g.err = slices.Delete(g.nodes, c.nodesBefore, len(g.nodes)), c.errBefore
		for _, n := range g.nodes {
			n.deps = nodeSet{nodes: slices.DeleteFunc(n.deps.sorted(), func(d *Node) bool { return d.id >= c.nodesBefore })}
		}
		g.changes++
	}
	for s := range c.deps {
		s.capture.Store(nil)
	}
	c.lift()
	*c = capture{origin: c.origin, err: c.err, ended: true} // marks keep c alive
	return tail
}

// checkTemps needs the graph to be locked. The graph's other faults are reported when it is instantiated.
func (c *capture) checkTemps() error {
	if !c.usesTemps {
		return nil
	}
	s, unusable := c.graph.snapshotLocked()
	if unusable != nil {
		return nil
	}
	if _, tooLarge := core.Seq(s.ops...).Task(); tooLarge != nil {
		return nil
	}
	_, err := s.separated()
	return err
}

// checkJoined needs the graph to be locked.
func (c *capture) checkJoined() error {
	loose := map[*Node]bool{}
	for s, deps := range c.deps {
		if s != c.origin {
			c.addWork(loose, deps)
		}
	}
	seen := map[*Node]bool{}
	for work := slices.Concat(c.deps[c.origin], c.dropped); len(work) > 0 && len(loose) > 0; work = work[1:] {
		if n := work[0]; !seen[n] {
			seen[n] = true
			delete(loose, n)
			work = append(work, n.deps.sorted()...)
		}
	}
	if len(loose) == 0 {
		return nil
	}
	first := slices.MinFunc(slices.Collect(maps.Keys(loose)), byID)
	return fmt.Errorf("%w: %v is on a forked stream that was not joined; record an event after it and wait for that", ErrCapture, first)
}

// addWork adds nodes to a set. For a join that the capture made itself, which nothing
// need wait for, it adds the nodes that the join follows.
func (c *capture) addWork(set map[*Node]bool, nodes []*Node) {
	for _, n := range nodes {
		switch unopened, isJoin := c.joins[n]; {
		case !isJoin:
			set[n] = true
		case unopened:
			c.joins[n] = false
			c.addWork(set, n.deps.sorted())
		}
	}
}

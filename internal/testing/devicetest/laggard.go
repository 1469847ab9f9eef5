package devicetest

// This file is a device that runs its tasks as late, and as far out of order, as it is allowed to.

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cpu"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/engine"
	"github.com/braid-gpu/braid/internal/target"
)

// Laggard names a device that the engine drives as it does a GPU. It runs tasks
// on the CPU, but only when asked how far it has got, and in a shuffled order
// that keeps just the edges and marks that it was given. So it shows a missing
// dependency that a GPU would mostly hide, on machines without one.
const Laggard = "laggard"

// A laggard is the CPU back end, made into a [backend.Compiler].
type laggard struct{ *cpu.Device }

func openLaggard(t *testing.T) *braid.Device {
	t.Helper()
	host, err := cpu.Open()
	OK(t, err)
	e, err := engine.OpenTraced(laggard{host})
	OK(t, err)
	return deviceOf(t, e)
}

// Target is the CPU's, except that branches and loops need no host, and nothing is banded, as on a GPU.
func (d laggard) Target() *target.Target {
	t := *d.Device.Target()
	t.Conditionals = true
	t.RunsBands = false
	return &t
}

func (d laggard) NewQueue(priority int) (backend.Queue, error) {
	host, err := d.Device.NewQueue(priority)
	return &laggardQueue{Queue: host, random: rand.New(rand.NewPCG(1, 2)), marks: map[int]point{}}, err
}

func (laggard) Compile(g *plan.Graph) (backend.CompiledGraph, error) { return &laggardGraph{g}, nil }

// A laggardGraph is a compiled graph that the queue walks when its turn comes.
type laggardGraph struct{ graph *plan.Graph }

func (lg *laggardGraph) Launch(q backend.Queue) error { return q.Issue(lg.graph, 0) }

func (lg *laggardGraph) Update(g *plan.Graph) bool {
	lg.graph = g
	return true
}

func (*laggardGraph) Close() {}

// A point is the place on a track that follows some number of its entries.
type point struct{ track, entries int }

// An entry of a track is a node to run, or a point to wait for. The zero point has always been passed.
type entry struct {
	node  plan.Node
	after point
}

type track struct {
	pending []entry
	ended   int // how many entries came before those
}

// A laggardQueue implements [backend.Tracks] and [backend.Stamps] on top of a queue of the CPU.
type laggardQueue struct {
	backend.Queue
	gate   *backend.Gate
	random *rand.Rand

	tracks [backend.TrackCount]track
	marks  map[int]point
	fault  error // the first since the last Wait

	stamps     []backend.Stamp
	stampsRead int
}

func (q *laggardQueue) SetGate(gate *backend.Gate) {
	q.gate = gate
	q.Queue.SetGate(gate)
}

// endOf returns the point after all that a track has been given.
func (q *laggardQueue) endOf(track int) point {
	t := &q.tracks[track]
	return point{track: track, entries: t.ended + len(t.pending)}
}

func (q *laggardQueue) hasPassed(p point) bool { return q.tracks[p.track].ended >= p.entries }

func (q *laggardQueue) add(track int, e entry) {
	q.tracks[track].pending = append(q.tracks[track].pending, e)
}

func (q *laggardQueue) Issue(t plan.Task, site errs.Site) error { return q.IssueOn(0, t, site) }

func (q *laggardQueue) IssueOn(track int, t plan.Task, site errs.Site) error {
	q.add(track, entry{node: plan.Node{Task: t, Site: site}})
	return nil
}

func (q *laggardQueue) LaunchOn(track int, compiled backend.CompiledGraph) error {
	return q.IssueOn(track, compiled.(*laggardGraph).graph, 0)
}

func (q *laggardQueue) Mark(track, mark int) error {
	q.marks[mark] = q.endOf(track)
	return nil
}

func (q *laggardQueue) Follow(track, mark int) error {
	q.add(track, entry{after: q.marks[mark]})
	return nil
}

func (q *laggardQueue) Join() error {
	for track := 1; track < len(q.tracks); track++ {
		q.add(0, entry{after: q.endOf(track)})
	}
	return nil
}

// step picks a track at random, and runs its first entry if that need not wait.
func (q *laggardQueue) step() {
	t := &q.tracks[q.random.IntN(len(q.tracks))]
	if len(t.pending) == 0 || !q.hasPassed(t.pending[0].after) {
		return
	}
	q.run(t.pending[0].node)
	t.pending[0] = entry{} // so that it keeps no array alive
	t.pending = t.pending[1:]
	t.ended++
}

func (q *laggardQueue) Reached(mark int) (bool, error) {
	for range q.random.IntN(4 * len(q.tracks)) {
		q.step()
	}
	return q.hasPassed(q.marks[mark]), nil
}

func (q *laggardQueue) NeedsWait() bool { return q.fault != nil }

// finishFirstTrack runs that, and of the others what it waits for and whatever else chance picks.
func (q *laggardQueue) finishFirstTrack() {
	for len(q.tracks[0].pending) > 0 {
		q.step()
	}
}

func (q *laggardQueue) Idle() bool {
	q.finishFirstTrack()
	return true
}

func (q *laggardQueue) Wait() error {
	q.finishFirstTrack()
	fault := q.fault
	q.fault = nil
	return fault
}

func (*laggardQueue) StartStamps() error { return nil }
func (*laggardQueue) Prepare(plan.Task)  {}

func (q *laggardQueue) ReadStamps(to []backend.Stamp) []backend.Stamp {
	to = append(to, q.stamps[q.stampsRead:]...)
	q.stampsRead = len(q.stamps)
	return to
}

func (q *laggardQueue) ClearStamps() error {
	q.stamps = nil
	q.stampsRead = 0
	return nil
}

// run runs a node's task, if it has one.
func (q *laggardQueue) run(n plan.Node) {
	if n.Task == nil {
		return
	}
	switch t := n.Task.(type) {
	case *plan.Stamp:
		q.stamp(t)
	case *plan.Graph:
		q.runGraph(t)
	case *plan.Branch:
		if selector := firstElement(t.Selector); selector <= t.Greatest() {
			q.runGraph(t.Cases[selector])
		}
	case *plan.Loop:
		q.runLoop(t)
	default:
		if q.fault == nil { // as on a GPU, no track runs anything more until Wait has taken the fault
			q.fault = q.Queue.Issue(t, n.Site)
		}
	}
}

func (q *laggardQueue) stamp(s *plan.Stamp) {
	if len(q.stamps) == backend.StampCapacity {
		return
	}
	now, _ := q.Clock() // the CPU's clock cannot fail
	q.stamps = append(q.stamps, backend.Stamp{Word: s.Word, Time: now})
}

func (q *laggardQueue) runLoop(loop *plan.Loop) {
	isLive := func() bool { return q.fault == nil && q.gate.Err() == nil }
	for passes := 0; isLive() && goesOn(loop, passes); passes++ {
		q.runGraph(loop.Body)
		if fault, ok := errors.AsType[*errs.Fault](q.fault); ok && fault.Pass == 0 {
			fault.Pass = passes + 1
		}
	}
}

// goesOn reports whether a loop has another pass after so many.
func goesOn(loop *plan.Loop, passes int) bool {
	if loop.Cond == nil {
		return passes < loop.Count
	}
	isUntested := passes == 0 && !loop.TestFirst
	return isUntested || firstElement(loop.Cond) != 0
}

// runGraph starts from the last node, and runs each only when one that follows it needs that.
func (q *laggardQueue) runGraph(g *plan.Graph) {
	started := make([]bool, len(g.Nodes))
	var need func(node int)
	need = func(node int) {
		if started[node] {
			return
		}
		started[node] = true
		for _, dep := range slices.Backward(g.Nodes[node].Deps) {
			need(dep)
		}
		q.run(g.Nodes[node])
	}
	for node := range slices.Backward(g.Nodes) {
		need(node)
	}
}

// firstElement returns that of a view of integers or bools, as an unsigned number.
func firstElement(v *plan.View) uint64 {
	var word [8]byte
	copy(word[:], v.Host()[:v.Elem])
	return binary.LittleEndian.Uint64(word[:])
}

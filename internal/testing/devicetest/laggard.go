package devicetest

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cpu"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/engine"
)

// Laggard names a device that the engine drives as it does a GPU. It runs tasks
// on the CPU, but only when asked how far it has got, and in a shuffled order
// that keeps just the edges and marks that it was given. So it shows a missing
// dependency that a GPU would mostly hide, on machines without one.
const Laggard = "laggard"

type laggard struct{ *cpu.Device }

func openLaggard() (*braid.Device, error) {
	host, err := cpu.Open()
	if err != nil {
		return nil, err
	}
	e, err := engine.OpenTraced(laggard{host})
	if err != nil {
		return nil, err
	}
	return deviceOf(e)
}

func (d laggard) NewQueue(priority int) (backend.Queue, error) {
	q, err := d.Device.NewQueue(priority)
	return &laggardQueue{Queue: q, random: rand.New(rand.NewPCG(1, 2)), marks: map[int]point{}}, err
}

func (laggard) Compile(g *plan.Graph) (backend.Program, error) { return &laggardProgram{g}, nil }

type laggardProgram struct{ graph *plan.Graph }

func (p *laggardProgram) Launch(q backend.Queue) error { return q.Issue(p.graph, 0) }
func (p *laggardProgram) Update(g *plan.Graph) bool    { p.graph = g; return true }
func (*laggardProgram) Close()                         {}

// A point is after some number of a track's entries.
type point struct{ track, entries int }

// An entry is a task, which may be nil, that waits for a point.
type entry struct {
	node  plan.Node
	after point
}

type laggardQueue struct {
	backend.Queue
	gate    *backend.Gate
	random  *rand.Rand
	pending [backend.TrackCount][]entry
	ended   [backend.TrackCount]int
	marks   map[int]point
	fault   error
	stamps  []backend.Stamp
	read    int // of the stamps
}

func (q *laggardQueue) Obey(gate *backend.Gate) {
	q.gate = gate
	q.Queue.Obey(gate)
}

func (q *laggardQueue) end(track int) point {
	return point{track, q.ended[track] + len(q.pending[track])}
}

func (q *laggardQueue) passed(p point) bool { return q.ended[p.track] >= p.entries }

func (q *laggardQueue) push(track int, e entry) error {
	q.pending[track] = append(q.pending[track], e)
	return nil
}

func (q *laggardQueue) Issue(t plan.Task, site errs.Site) error { return q.IssueOn(0, t, site) }
func (q *laggardQueue) Follow(track, mark int) error {
	return q.push(track, entry{after: q.marks[mark]})
}
func (q *laggardQueue) Eventful() bool { return q.fault != nil }

func (q *laggardQueue) IssueOn(track int, t plan.Task, site errs.Site) error {
	return q.push(track, entry{node: plan.Node{Task: t, Site: site}})
}

func (q *laggardQueue) LaunchOn(track int, p backend.Program) error {
	return q.IssueOn(track, p.(*laggardProgram).graph, 0)
}

func (q *laggardQueue) Mark(track, mark int) error {
	q.marks[mark] = q.end(track)
	return nil
}

func (q *laggardQueue) Join() error {
	for track := 1; track < backend.TrackCount; track++ {
		q.pending[0] = append(q.pending[0], entry{after: q.end(track)})
	}
	return nil
}

// step runs the first entry of some track, if it may.
func (q *laggardQueue) step() {
	track := q.random.IntN(backend.TrackCount)
	if pending := q.pending[track]; len(pending) > 0 && q.passed(pending[0].after) {
		q.run(pending[0].node)
		pending[0], q.pending[track] = entry{}, pending[1:]
		q.ended[track]++
	}
}

func (q *laggardQueue) Reached(mark int) (bool, error) {
	for range q.random.IntN(4 * backend.TrackCount) {
		q.step()
	}
	return q.passed(q.marks[mark]), nil
}

func (q *laggardQueue) Idle() bool {
	for len(q.pending[0]) > 0 {
		q.step()
	}
	return true
}

func (q *laggardQueue) Wait() (err error) {
	q.Idle()
	err, q.fault = q.fault, nil
	return err
}

func (*laggardQueue) StartStamps() error { return nil }
func (*laggardQueue) Prepare(plan.Task)  {}

func (q *laggardQueue) ReadStamps(to []backend.Stamp) []backend.Stamp {
	to, q.read = append(to, q.stamps[q.read:]...), len(q.stamps)
	return to
}

func (q *laggardQueue) ClearStamps() error {
	q.stamps, q.read = nil, 0
	return nil
}

func (q *laggardQueue) run(n plan.Node) {
	switch t := n.Task.(type) {
	case nil:
	case *plan.Stamp:
		if now, _ := q.Clock(); len(q.stamps) < backend.StampCapacity { // the CPU's clock cannot fail
			q.stamps = append(q.stamps, backend.Stamp{Word: t.Word, Time: now})
		}
	case *plan.Graph:
		q.runGraph(t)
	case *plan.Branch:
		if selector := element(t.Selector); selector <= t.Greatest() {
			q.runGraph(t.Cases[selector])
		}
	case *plan.Loop:
		for pass := 0; q.fault == nil && q.gate.Err() == nil; pass++ {
			if t.Cond == nil && pass == t.Count || t.Cond != nil && (pass > 0 || t.TestFirst) && element(t.Cond) == 0 {
				break
			}
			q.runGraph(t.Body)
			if fault, ok := errors.AsType[*errs.Fault](q.fault); ok && fault.Pass == 0 {
				fault.Pass = pass + 1
			}
		}
	default:
		if q.fault == nil { // as on a GPU, no track runs anything more until Wait has taken the fault
			q.fault = q.Queue.Issue(t, n.Site)
		}
	}
}

// runGraph starts from the last node, and runs each only when one that follows it needs that.
func (q *laggardQueue) runGraph(g *plan.Graph) {
	started := make([]bool, len(g.Nodes))
	var need func(int)
	need = func(i int) {
		if !started[i] {
			started[i] = true
			for _, d := range slices.Backward(g.Nodes[i].Deps) {
				need(d)
			}
			q.run(g.Nodes[i])
		}
	}
	for i := range slices.Backward(g.Nodes) {
		need(i)
	}
}

func element(v *plan.View) uint64 {
	var word [8]byte
	copy(word[:], v.Host()[:v.Elem])
	return binary.LittleEndian.Uint64(word[:])
}

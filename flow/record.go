package flow

// This file turns a flow into a graph. The flow's arrays become temporaries of
// the graph, which it sets itself, so each run does what the flow would have done
// from the start, even as a child that runs many times in one launch.

import (
	"cmp"
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// A tape is what a flow that is being recorded has been given.
type tape struct {
	nodes  []plan.Node            // without edges
	needed map[*array]plan.BoxSet // the elements of each bound array whose first values the ops may read
	temps  plan.TempRecording
	err    error
}

// Record calls build with a flow that runs nothing, and returns a graph of its
// ops, with the edges that their data requires. It returns the first error made
// in building it. The function must not finish the flow or wait for it.
//
// Each run of the graph is like a new flow of the same ops, up to its Finish:
// arrays from [Make] start zeroed, the views of bound slices that ops read are read
// afresh, and those that ops could have changed are written back if all goes well.
// Only the recording can use its arrays. As in a capture, it fails if one Do adds to
// a [braid.Temp] that an earlier one wrote and only downloaded; use [Make] for a running total.
func Record(dev *braid.Device, build func(*Flow)) (*braid.Graph, error) {
	site := errs.Caller()
	_, err := (*core.Device)(dev).Engine()
	if err == nil && build == nil {
		err = errs.Invalid("the function to record is nil")
	}
	if err != nil {
		return nil, site.Wrap(err)
	}
	t := &tape{needed: map[*array]plan.BoxSet{}}
	f := &Flow{device: dev, tape: t, arrays: map[*plan.Buffer]*array{}}
	build(f)

	f.mu.Lock()
	defer f.mu.Unlock()
	g, err := t.graph(site, f.inOrder())
	if err = cmp.Or(t.err, err, f.end()); err != nil {
		return nil, site.Wrap(err)
	}
	return graphOf(dev, g), nil
}

// record takes the steps of one Do, and the error that they were made with, if any.
func (f *Flow) record(site errs.Site, steps []step, err error) {
	t := f.tape
	if t.err == nil && err == nil {
		err = f.recordSteps(site, steps)
	}
	t.err = cmp.Or(t.err, site.Wrap(err))
}

func (f *Flow) recordSteps(site errs.Site, steps []step) error {
	t := f.tape
	tasks := make([]plan.Task, len(steps))
	for i, s := range steps {
		tasks[i] = s.named()
	}
	if err := f.checkArrays(plan.Seq(tasks)); err != nil {
		return err
	}
	reused, err := t.temps.Submit(plan.TempUsesOf(tasks...))
	if err != nil {
		return err
	}
	for _, b := range reused {
		t.nodes = append(t.nodes, plan.Node{Task: plan.Zero(b), Site: site})
	}
	for i, s := range steps {
		f.noteElements(s.task)
		t.nodes = append(t.nodes, plan.Node{Task: tasks[i], Site: site})
	}
	return nil
}

// checkArrays returns an error if a task uses an array of another recording,
// or one of this recording that has been closed since the op was made.
func (f *Flow) checkArrays(t plan.Task) (err error) {
	plan.Uses(t, func(u plan.Use) {
		if a := f.arrays[u.View.Buffer]; a != nil {
			_, closed := a.View()
			err = cmp.Or(err, closed)
		} else if u.View.Buffer.Recorded {
			err = cmp.Or(err, plan.OfRecording(u))
		}
	})
	return err
}

// noteElements notes which elements of the bound slices a step needs, and which it changes.
func (f *Flow) noteElements(t plan.Task) {
	f.eachUse(t, func(a *array, u plan.Use, certain bool) {
		if !certain || !u.Overwrites() {
			f.tape.need(a, u.View.Bounds())
		}
	})
	f.eachUse(t, func(a *array, u plan.Use, _ bool) {
		if u.Access&ir.Writes != 0 && a.bound() {
			a.missing = a.missing.CompactWithout(u.View.Bounds())
			a.changed = a.changed.With(u.View.Bounds())
		}
	})
}

// need has each run upload the elements of a box that no op has given a value yet.
func (t *tape) need(a *array, box plan.Box) {
	for _, b := range a.missing {
		if b.Overlaps(box) {
			t.needed[a] = t.needed[a].WithDisjoint(b.Intersect(box))
		}
	}
	a.missing = a.missing.CompactWithout(box)
}

// graph returns all the work of one run. Twins take the place of the flow's arrays, which nothing else may use.
func (t *tape) graph(site errs.Site, arrays []*array) (*plan.Graph, error) {
	var (
		uploads, downloads []plan.Node
		changed            []*array
		buffers            []*plan.Buffer
		startsSet          = map[*plan.Buffer]bool{} // whether the array needs no zeroing
	)
	for _, a := range arrays {
		buffers = append(buffers, a.view.Buffer)
		startsSet[a.view.Buffer] = t.setsAllThatItReads(a)
		if needed := t.needed[a]; len(needed) > 0 {
			uploads = append(uploads, plan.Node{Task: a.transfer(needed, false), Site: site})
		}
		if len(a.changed) > 0 {
			downloads = append(downloads, plan.Node{Task: a.transfer(a.changed, true), Site: site})
			changed = append(changed, a)
		}
	}
	g := ordered(slices.Concat(uploads, t.nodes), downloads)
	toZero := slices.DeleteFunc(plan.Temps(g), func(b *plan.Buffer) bool { return startsSet[b] })
	return plan.WithTwins(g.Renewing(toZero), buffers).(*plan.Graph), checkDisjoint(changed)
}

// setsAllThatItReads reports whether uploads and ops give a value to each element of an array that a
// run reads. Several changed boxes are downloaded with the elements between them, which may have none.
func (t *tape) setsAllThatItReads(a *array) bool {
	if len(a.changed) == 0 {
		return len(t.needed[a]) > 0
	}
	return len(a.changed) == 1
}

// transfer returns the task that moves some elements between the array and its slice.
func (a *array) transfer(elements plan.BoxSet, download bool) *plan.Transfer {
	return plan.TransferOf(a.part(elements.Hull()), a.slice, elements, download)
}

// ordered returns the steps with the edges that their data requires, and the last ones after them all.
func ordered(steps, last []plan.Node) *plan.Graph {
	g := new(plan.Graph)
	add := func(n plan.Node, deps []int) int {
		n.Deps = slices.Clone(deps)
		g.Nodes = append(g.Nodes, n)
		return len(g.Nodes) - 1
	}
	tr := plan.NewTracker(func(deps []int) int { return add(plan.Node{}, deps) })
	for _, n := range steps {
		tr.Claim(n.Task)
		tr.Add(add(n, tr.Deps()))
	}
	if len(last) > 0 {
		tr.ClaimAll()
		all := add(plan.Node{}, tr.Deps())
		for _, n := range last {
			add(n, []int{all})
		}
	}
	return g
}

func graphOf(dev *braid.Device, from *plan.Graph) *braid.Graph {
	g, nodes := braid.NewGraph(dev), make([]*braid.Node, len(from.Nodes))
	for i, n := range from.Nodes {
		var op core.Op
		if n.Task != nil {
			op = core.OpOf(&plan.Graph{Nodes: []plan.Node{{Task: n.Task, Site: n.Site}}}) // which keeps the line of the Do
		}
		after := make([]*braid.Node, len(n.Deps))
		for j, d := range n.Deps {
			after[j] = nodes[d]
		}
		nodes[i] = g.Add(braid.Op(op), after...)
	}
	return g
}

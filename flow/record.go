package flow

// This file turns a flow into a graph. The flow's arrays become temporaries of
// the graph, which it sets itself, so each run does what the flow would have done
// from the start, even as a child that runs many times in one launch:
//
//	zero or upload the arrays ─▶ the ops, with inferred edges ─▶ download what they changed

import (
	"cmp"
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/graph"
)

// A recording is what a flow that is being recorded has been given. The flow's mutex guards it.
type recording struct {
	nodes  []plan.Node             // without edges
	needed map[*array]plan.ViewSet // the elements of each bound array whose first values the ops may read
	temps  plan.TempRecording
	err    error // the first made in building it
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
	if _, err := (*core.Device)(dev).Engine(); err != nil {
		return nil, site.Wrap(err)
	}
	if build == nil {
		return nil, site.Wrap(errs.Invalid("the function to record is nil"))
	}
	r := &recording{needed: map[*array]plan.ViewSet{}}
	f := &Flow{device: dev, recording: r, kept: map[*plan.Buffer]*array{}}
	build(f)

	f.mu.Lock()
	defer f.mu.Unlock()
	g, graphErr := r.graph(site, f.keptArrays())
	endErr := f.end()
	if err := cmp.Or(r.err, graphErr, endErr); err != nil {
		return nil, site.Wrap(err)
	}
	return publicGraph(dev, g), nil
}

// record takes the tasks of one Do, and the error that they were made with, if any. It needs f.mu.
func (f *Flow) record(site errs.Site, tasks []namedTask, err error) {
	r := f.recording
	if r.err != nil {
		return
	}
	if err == nil {
		err = f.recordTasks(site, tasks)
	}
	r.err = site.Wrap(err)
}

func (f *Flow) recordTasks(site errs.Site, tasks []namedTask) error {
	r := f.recording
	seq := seqOf(tasks)
	if err := f.checkArrays(seq); err != nil {
		return err
	}
	// Each Do gets its temporaries zeroed, so one that an earlier Do has used is zeroed again.
	reused, err := r.temps.Submit(plan.TempUsesOf(seq...))
	if err != nil {
		return err
	}
	for _, b := range reused {
		r.nodes = append(r.nodes, plan.Node{Task: plan.Zero(b), Site: site})
	}
	for i, t := range tasks {
		f.noteElements(t.task)
		r.nodes = append(r.nodes, plan.Node{Task: seq[i], Site: site})
	}
	return nil
}

// checkArrays returns an error if a task uses an array of another recording,
// or one of this recording that has been closed since the op was made.
func (f *Flow) checkArrays(t plan.Task) error {
	var err error
	plan.Uses(t, func(u plan.Use) {
		if a := f.arrayOf(u.View.Buffer); a != nil {
			err = cmp.Or(err, a.Err())
		} else if u.View.Buffer.Recorded {
			err = cmp.Or(err, plan.OfRecording(u))
		}
	})
	return err
}

// noteElements notes which elements of the bound slices a task needs, and then which it changes.
func (f *Flow) noteElements(t plan.Task) {
	f.eachUse(t, func(a *array, u plan.Use) {
		if a.isBound() && needsOldValues(t, u) {
			f.recording.need(a, u.View)
		}
	})
	f.eachUse(t, func(a *array, u plan.Use) {
		if a.isBound() && u.Writes() {
			a.noteSet(u.View)
			a.changed = a.changed.With(u.View)
		}
	})
}

// need has each run upload the elements of a view that no op has given a value yet.
// If the view has no exact boxes, those cannot be told from the others, so it uploads all.
func (r *recording) need(a *array, v *plan.View) {
	needed := r.needed[a]
	for box, exact := range v.Boxes {
		for _, missing := range a.missing {
			switch {
			case !missing.Overlaps(box):
			case exact:
				needed.Boxes = needed.Boxes.WithDisjoint(missing.Intersect(box))
			default:
				needed = needed.With(v)
			}
		}
	}
	r.needed[a] = needed
	a.noteSet(v)
}

// noteSet notes that an upload or an op of a recording has given a view its values, if it has exact boxes.
func (a *array) noteSet(v *plan.View) {
	for box, exact := range v.Boxes {
		if exact {
			a.missing = a.missing.CompactWithout(box)
		}
	}
}

// graph returns all the work of one run. Twins take the place of the flow's arrays, which nothing else may use.
func (r *recording) graph(site errs.Site, arrays []*array) (*plan.Graph, error) {
	var (
		uploads     []plan.Node
		downloads   []plan.Node
		changed     []*array
		buffers     []*plan.Buffer
		needsNoZero = map[*plan.Buffer]bool{}
	)
	for _, a := range arrays {
		buffers = append(buffers, a.view.Buffer)
		needsNoZero[a.view.Buffer] = r.setsAllThatItReads(a)
		if needed := r.needed[a]; needed.Len() > 0 {
			uploads = append(uploads, plan.Node{Task: a.transfer(needed, false), Site: site})
		}
		if a.changed.Len() > 0 {
			downloads = append(downloads, plan.Node{Task: a.transfer(a.changed, true), Site: site})
			changed = append(changed, a)
		}
	}
	g := inferEdges(slices.Concat(uploads, r.nodes), downloads)
	toZero := slices.DeleteFunc(plan.Temps(g), func(b *plan.Buffer) bool { return needsNoZero[b] || b.IsScratch })
	withTwins := plan.WithTwins(g.Renewing(toZero), buffers).(*plan.Graph)
	return withTwins, checkDisjoint(changed)
}

// setsAllThatItReads reports whether uploads and ops give a value to each element of an array that a
// run reads. Unless the changes are one box, they are downloaded with the elements between them, which may have none.
func (r *recording) setsAllThatItReads(a *array) bool {
	if a.changed.Len() == 0 {
		return r.needed[a].Len() > 0
	}
	return len(a.changed.Boxes) == 1 && len(a.changed.Others) == 0
}

// transfer returns the task that moves some elements between the array and its slice.
func (a *array) transfer(elements plan.ViewSet, download bool) *plan.Transfer {
	return plan.TransferOf(a.view.Buffer, a.slice, elements, download)
}

// inferEdges returns a graph of nodes with the edges that their data requires, and of the last ones after them all.
func inferEdges(nodes, last []plan.Node) *plan.Graph {
	g := new(plan.Graph)
	add := func(n plan.Node, deps []int) (index int) {
		n.Deps = slices.Clone(deps)
		g.Nodes = append(g.Nodes, n)
		return len(g.Nodes) - 1
	}
	addJoin := func(deps []int) int { return add(plan.Node{}, deps) }

	tracker := plan.NewTracker(addJoin)
	addInOrder := func(nodes []plan.Node) {
		for _, n := range nodes {
			tracker.Claim(n.Task)
			tracker.Add(add(n, tracker.Deps()))
		}
	}
	addInOrder(nodes)
	if len(last) > 0 {
		tracker.ClaimAll()
		tracker.Add(addJoin(tracker.Deps()))
		addInOrder(last)
	}
	return g
}

// publicGraph returns a graph for the user, with the same nodes and edges as one of tasks.
func publicGraph(dev *braid.Device, from *plan.Graph) *braid.Graph {
	g := braid.NewGraph(dev)
	nodes := make([]*braid.Node, len(from.Nodes))
	for i, n := range from.Nodes {
		var op core.Op
		if n.Task != nil {
			// A graph of one node keeps the line of the Do.
			op = core.OpOf(&plan.Graph{Nodes: []plan.Node{{Task: n.Task, Site: n.Site}}})
		}
		deps := make([]*braid.Node, len(n.Deps))
		for j, dep := range n.Deps {
			deps[j] = nodes[dep]
		}
		nodes[i] = g.Add(braid.Op(op), deps...)
	}
	(*graph.Graph)(g).MarkRecorded()
	return g
}

// Package optimise rewrites a plan so that it moves less memory and launches less.
//
// Working outwards from the innermost bodies, it replaces a loop's copies with a
// rotation of buffers (rotate.go), fuses kernels (fuse.go), turns a loop into one
// kernel (persist.go), and folds what runs once into a neighbour (fold.go). Each
// pass is legal by the accesses of the tasks alone, and changes no byte of any
// array but a temporary, except through the order of float reductions and atomics.
//
// That must hold beside other work, in this plan or on any stream, which the
// optimiser cannot see. Such work may write any element that the plan leaves alone,
// read any that it only reads, and share atomics with it. So no pass may change an
// element that the original does not, even for a while, or put an old value back into
// one that the original may leave alone, or keep a copy of one that is used atomically.
package optimise

import (
	"maps"
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// Options is what differs from one planning to the next on a device.
type Options struct {
	// Once is set if the plan will run only once. Only its loops are then changed.
	Once bool
	// HostSteers is set if the host will steer every branch and loop, even if the device could.
	HostSteers bool
	// NoSpareMemory is set if the optimiser may not add temporaries as large as the
	// plan's arrays. A plan whose temporaries did not fit is made again with it.
	NoSpareMemory bool
	// Report, unless it is nil, is told what was done.
	Report *Report
}

type optimiser struct {
	*target.Target
	options Options
	cache   *Cache
	report  *Report // nil unless someone will read it

	temps   []*plan.Buffer
	uses    map[*plan.Buffer]int  // of each temporary in the whole plan, unless it is rotated
	kernels map[string]bool       // the keys of the new ones
	codes   map[string]*plan.Code // the fused kernels, by key
}

// A place is where a graph lies in a plan.
type place struct {
	repeated bool // it runs often enough to be worth compiling for
	passing  bool // it is the body of a loop that the device runs alone
	copies   int  // that rotation has made of it
}

// Plan returns an equivalent plan for a device. The cache must be that device's own.
func Plan(p *plan.Plan, device *target.Target, cache *Cache, options Options) *plan.Plan {
	once, report := options.Once, options.Report
	if once && !plan.Contains[*plan.Loop](p.Graph) {
		return p
	}
	o := &optimiser{Target: device, options: options, cache: cache, report: report, temps: slices.Clone(p.Temps), uses: map[*plan.Buffer]int{}, kernels: map[string]bool{}, codes: map[string]*plan.Code{}}
	report.start(p.Graph)
	for _, b := range p.Temps {
		o.uses[b] = 0
	}
	plan.Uses(p.Graph, func(u plan.Use) {
		if n, temporary := o.uses[u.View.Buffer]; temporary {
			o.uses[u.View.Buffer] = n + 1
		}
	})
	better, at := *p, place{repeated: !once, copies: 1}
	better.Graph = o.fold(o.fused(p.Graph, at), at)
	better.Temps = o.temps
	return &better
}

// fused returns g with its bodies optimised and its own kernels fused.
func (o *optimiser) fused(g *plan.Graph, at place) *plan.Graph {
	out, ends := &plan.Graph{Nodes: make([]plan.Node, 0, len(g.Nodes))}, make([]int, len(g.Nodes))
	for i, n := range g.Nodes {
		n.Deps = renumbered(n.Deps, ends)
		switch t := n.Task.(type) {
		case *plan.Loop:
			n.Task, n.Deps = nil, out.Splice(o.loop(t, n.Site, at), n.Deps)
		case *plan.Branch:
			b, inner := *t, at
			b.Cases, inner.passing = nil, false
			for _, c := range t.Cases {
				b.Cases = append(b.Cases, o.fold(o.fused(c, inner), inner))
			}
			n.Task = &b
		}
		ends[i], out.Nodes = len(out.Nodes), append(out.Nodes, n)
	}
	out = withoutJoins(out)
	if at.repeated {
		return o.fuse(out)
	}
	return out
}

// loop returns the graph that takes the place of a loop.
func (o *optimiser) loop(l *plan.Loop, site errs.Site, at place) *plan.Graph {
	long := l.Cond != nil || l.Count >= o.Optimiser.ManyPasses
	at.repeated = at.repeated || long
	at.passing = o.Conditionals && !o.options.HostSteers && !plan.NeedsHost(l)
	if r := o.rotation(l, site, at); r != nil {
		undo := o.checkpoint()
		if g := o.rotated(r, long, at); g != nil {
			return g
		}
		undo()
		o.note(Declined, "%v keeps its copies: they cost less than choosing between buffers", r)
	}
	body := o.fused(l.Body, at)
	if long {
		if p := o.persistent(l, []*plan.Graph{body}, site); p != nil {
			return plan.Infer(plan.Seq{p.start, p.loop}, site)
		}
	}
	if !long && o.PersistentLoops {
		o.note(Declined, "the loop at %v launches its kernels one by one: it has fewer than %d passes", site, o.Optimiser.ManyPasses)
	}
	better := *l
	better.Body = o.fold(body, at)
	return single(&better, site)
}

// checkpoint returns a function that takes back all that is planned and reported from here on.
func (o *optimiser) checkpoint() (undo func()) {
	temps, kernels, lines := len(o.temps), maps.Clone(o.kernels), o.report.len()
	return func() {
		o.temps = o.temps[:temps]
		o.kernels = kernels
		o.report.truncate(lines)
	}
}

// rotated returns the graph for a loop whose buffers rotate, or nil if that does not pay.
func (o *optimiser) rotated(r *rotation, long bool, at place) *plan.Graph {
	cheap := r.bytes() < o.Rotation.BranchBytes // so only a persistent loop, which needs no branch, gains
	if cheap && (!long || !mayPersist(r.loop.Body)) {
		return nil
	}
	for _, a := range r.arrays {
		delete(o.uses, a.buffer)
	}
	o.addStandIns(r)
	r.findPhases(len(r.phases)) // again, with the stand-ins
	at.copies *= len(r.phases)
	bodies := make([]*plan.Graph, len(r.phases))
	o.eachPhase(r, func(phase int) { bodies[phase] = o.fused(r.body(phase), at) })
	var p *phasedLoop
	if long {
		p = o.persistent(r.loop, bodies, r.site)
	}
	if p == nil && cheap {
		return nil
	}
	if p == nil {
		p = o.alternating(r, bodies)
	}
	r.explain(o)
	return r.around(p)
}

// eachPhase calls visit for each phase, and reports on the first alone. The others
// would say the same again, but of arrays that have each other's buffers and so names.
func (o *optimiser) eachPhase(r *rotation, visit func(phase int)) {
	visit(0)
	report := o.report
	o.report = nil
	for phase := 1; phase < len(r.phases); phase++ {
		visit(phase)
	}
	o.report = report
}

// alternating returns a loop that picks the body for its phase in each pass.
func (o *optimiser) alternating(r *rotation, bodies []*plan.Graph) *phasedLoop {
	phase := o.newTemp(r.site, "phase", 1)
	choice := &plan.Branch{Selector: phase}
	o.eachPhase(r, func(i int) {
		body := o.fold(bodies[i], place{repeated: true})
		advance := &plan.Fill{Dst: phase, Value: []byte{byte((i + 1) % len(bodies))}}
		body.Nodes = append(body.Nodes, plan.Node{Task: advance, Site: r.site})
		choice.Cases = append(choice.Cases, body)
	})
	loop := *r.loop
	loop.Body = single(choice, r.site)
	return &phasedLoop{start: plan.Zero(phase.Buffer), loop: &loop, phase: phase}
}

func (o *optimiser) newTemp(site errs.Site, name string, elem int, extents ...int) *plan.View {
	v, _ := plan.NewView(site, elem, extents) // no larger than an array that exists
	v.Buffer.SetName(name)
	o.temps = append(o.temps, v.Buffer)
	return v
}

// affords reports whether the plan may have the kernel with a key, and counts it.
func (o *optimiser) affords(key string) bool {
	if len(o.kernels) < o.Optimiser.MaxNewKernels {
		o.kernels[key] = true
	}
	if !o.kernels[key] {
		o.note(Declined, "some kernels are left as they are: a plan gets at most %d new ones", o.Optimiser.MaxNewKernels)
	}
	return o.kernels[key]
}

func single(t plan.Task, site errs.Site) *plan.Graph {
	return &plan.Graph{Nodes: []plan.Node{{Task: t, Site: site}}}
}

func renumbered(nodes, position []int) []int {
	moved := make([]int, len(nodes))
	for i, n := range nodes {
		moved[i] = position[n]
	}
	return moved
}

// withoutJoins returns g without the empty nodes that a few edges can stand for.
func withoutJoins(g *plan.Graph) *plan.Graph {
	const few = 4
	out, ends := &plan.Graph{Nodes: make([]plan.Node, 0, len(g.Nodes))}, make([][]int, len(g.Nodes))
	for i, n := range g.Nodes {
		var deps []int
		for _, d := range n.Deps {
			deps = append(deps, ends[d]...)
		}
		slices.Sort(deps)
		n.Deps = slices.Compact(deps)
		if n.Task == nil && len(n.Deps) <= few {
			ends[i] = n.Deps
			continue
		}
		ends[i], out.Nodes = []int{len(out.Nodes)}, append(out.Nodes, n)
	}
	return out
}

package optimise

// This file removes copies from a loop. If nothing needs the source of a copy until
// it is next overwritten, the two arrays can trade buffers instead. A pass then
// permutes the buffers, so the body comes in phases until they are back:
//
//	repeat { next = f(a); a = next }    becomes    phase 0: B = f(A)
//	                                               phase 1: A = f(B)
//
// frame.go deals with copies that cover only part of an array, and restore.go moves
// the arrays home after the loop.

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// A rotation is a set of copies that a loop can do without.
type rotation struct {
	*copyingLoop
	swaps  []swap          // in the order of the body
	arrays []*rotatedArray // in the order of their first swap
	phases []arrangement   // at the start of each
}

// A copyingLoop is what all the rotations that are tried for a loop have in common.
type copyingLoop struct {
	original *plan.Loop
	loop     *plan.Loop // in which the kernels that only copy have become copies
	site     errs.Site
	limits   *target.Rotation
	name     func(*plan.Buffer) string
	touches  map[*plan.Buffer][][]plan.BoxUse // see footprints
}

// An arrangement says which buffer each array has. An array is known by its own buffer.
type arrangement map[*plan.Buffer]*plan.Buffer

// A swap is a copy that is removed.
type swap struct {
	node     int
	dst, src *plan.Buffer
	interior plan.Box // the elements that it copies
	stale    bool     // the source is not written again before the pass ends
}

// A rotatedArray is an array that trades buffers.
type rotatedArray struct {
	buffer   *plan.Buffer // its own
	first    *plan.Buffer // the one that it has when the loop starts: its own, or a stand-in
	interior plan.Box
	private  bool // it is a temporary that only the loop uses

	frame    plan.BoxSet   // those outside the interior that the loop may use
	changing plan.BoxSet   // those of the frame that the loop may write
	framed   *rotatedArray // the array of its ring that has a frame; perhaps itself or nil
}

func (l *copyingLoop) String() string { return fmt.Sprint("the loop at ", l.site) }

// footprints returns what each node of the body does to a buffer.
func (l *copyingLoop) footprints(b *plan.Buffer) [][]plan.BoxUse {
	if l.touches[b] == nil {
		for _, n := range l.loop.Body.Nodes {
			l.touches[b] = append(l.touches[b], plan.Footprint(n.Task, b))
		}
	}
	return l.touches[b]
}

// bytes returns how much copying each pass saves.
func (r *rotation) bytes() (n int) {
	for _, s := range r.swaps {
		v := s.dst.Part(s.interior)
		n += v.Len() * v.Elem
	}
	return n
}

func (r *rotation) explain(o *optimiser) {
	for _, s := range r.swaps {
		o.note(Rotated, "%s and %s trade buffers in %v, in place of a copy", r.name(s.dst), r.name(s.src), r)
	}
	for _, a := range r.arrays {
		if a.needsStandIn() {
			o.note(Rotated, "a temporary of %d bytes stands in for %s in %v, to hold what is not copied of %s; if it does not fit, the copy stays",
				a.buffer.Bytes, r.name(a.buffer), r, r.name(a.framed.buffer))
		}
	}
}

// rotation returns the copies that a loop can do without, or nil. It tries each in turn, along with those that it has accepted.
func (o *optimiser) rotation(l *plan.Loop, site errs.Site, at place) *rotation {
	tasks := 0
	plan.Walk(l, func(plan.Task) { tasks++ })
	if l.Cond == nil && l.Count < o.Rotation.MinPasses {
		return nil
	}
	if tasks > o.Rotation.MaxTasks {
		if plan.Contains[*plan.Copy](l) {
			o.note(Declined, "the loop at %v keeps its copies: it has more than %d tasks", site, o.Rotation.MaxTasks)
		}
		return nil
	}
	loop := *l
	loop.Body = withCopies(l.Body)
	common := &copyingLoop{original: l, loop: &loop, site: site, limits: &o.Rotation, name: o.report.name, touches: map[*plan.Buffer][][]plan.BoxUse{}}
	var best *rotation
	for i, n := range loop.Body.Nodes {
		c, ok := n.Task.(*plan.Copy)
		if !ok || c.Dst.Len() < 2 {
			continue
		}
		r := &rotation{copyingLoop: common}
		if best != nil {
			r.swaps = slices.Clone(best.swaps)
		}
		if err := o.extend(r, i, at); err != nil {
			o.note(Declined, "%s is still copied to %s in %v: %v", r.name(c.Src.Buffer), r.name(c.Dst.Buffer), r, err)
		} else {
			best = r
		}
	}
	return best
}

// extend adds the copy at a node to a rotation that so far has only swaps, or says why the copy must stay.
func (o *optimiser) extend(r *rotation, node int, at place) error {
	if err := r.addSwap(node); err != nil {
		return err
	}
	if err := r.findArrays(o.uses); err != nil {
		return err
	}
	if err := r.shareFrames(); err != nil {
		return err
	}
	if err := r.checkStandIns(o.options); err != nil {
		return err
	}
	if !r.findPhases(o.Rotation.MaxForms / at.copies) {
		return errors.New("the body would need too many forms")
	}
	return nil
}

// withCopies returns a body in which each kernel that only copies is a chain of copies.
func withCopies(body *plan.Graph) *plan.Graph {
	out, ends := new(plan.Graph), make([]int, len(body.Nodes))
	for i, n := range body.Nodes {
		deps := renumbered(n.Deps, ends)
		for _, t := range asCopies(n.Task) {
			out.Nodes = append(out.Nodes, plan.Node{Task: t, Deps: deps, Site: n.Site})
			deps = []int{len(out.Nodes) - 1}
		}
		ends[i] = deps[0]
	}
	return out
}

func asCopies(t plan.Task) (copies []plan.Task) {
	if l, ok := t.(*plan.Launch); ok && fusable(l) && l.Disjoint() {
		for _, m := range analysis.Moves(l.Code.IR) {
			dst, dstErr := l.Args[m.Dst].View.Sub(l.Range)
			src, srcErr := l.Args[m.Src].View.Sub(l.Range)
			if dstErr != nil || srcErr != nil { // it faults
				return []plan.Task{t}
			}
			copies = append(copies, &plan.Copy{Dst: dst, Src: src})
		}
	}
	if copies == nil {
		return []plan.Task{t}
	}
	return copies
}

// betweenLikeArrays reports whether a copy is between the same elements of two arrays of one shape.
func betweenLikeArrays(c *plan.Copy) bool {
	dst, src := c.Dst.Buffer, c.Src.Buffer
	oneShape := dst.Shape == src.Shape && dst.Bytes == src.Bytes
	sameElements := c.Dst.FillsBounds() && c.Src.FillsBounds() && c.Dst.Bounds() == c.Src.Bounds()
	return dst != src && oneShape && sameElements
}

// addSwap makes a swap of a copy that comes after the others, if the next task to
// use what it copies, in this pass or the next, overwrites all of that and reads none.
func (r *rotation) addSwap(node int) error {
	nodes := r.loop.Body.Nodes
	c := nodes[node].Task.(*plan.Copy)
	if !betweenLikeArrays(c) {
		return errors.New("it is not between the same elements of two arrays of one shape")
	}
	s := swap{node: node, dst: c.Dst.Buffer, src: c.Src.Buffer, interior: c.Dst.Bounds()}
	footprints := r.footprints(s.src)
	inInterior := func(t plan.BoxUse) bool { return t.Box.Overlaps(s.interior) }
	next := (node + 1) % len(nodes)
	for !slices.ContainsFunc(footprints[next], inInterior) { // the copy itself ends the search
		next = (next + 1) % len(nodes)
	}
	if next == node {
		return fmt.Errorf("nothing in the loop writes %s, so every pass needs it", r.name(s.src))
	}
	if err := r.checkOverwrite(s, next); err != nil {
		return err
	}
	s.stale = next < node
	r.swaps = append(r.swaps, s)
	return nil
}

// checkOverwrite returns an error unless a node replaces all that a swap copies from, and needs none of it.
func (r *rotation) checkOverwrite(s swap, node int) error {
	task, name, touches := title(r.loop.Body.Nodes[node]), r.name(s.src), r.footprints(s.src)[node]
	unwritten := plan.BoxSet{s.interior}
	for _, t := range touches {
		if t.Access&ir.Reads != 0 && t.Box.Overlaps(s.interior) {
			return fmt.Errorf("%v reads %s before all of that is overwritten; if it needs what was copied, read %s", task, name, r.name(s.dst))
		}
		unwritten = unwritten.Without(t.Box)
	}
	if len(unwritten) > 0 {
		return fmt.Errorf("%v is the next to write %s, but leaves out %s%v; copy only what it writes", task, name, name, unwritten[0])
	}
	if doubtful := uncertain((plan.BoxSet{s.interior}), touches); len(doubtful) > 0 {
		return fmt.Errorf("%v writes %s, but Braid cannot prove that it writes all of %s%v; "+
			"use one kernel with an index for each dimension, which always stores at those indices", task, name, name, s.interior)
	}
	return nil
}

func (r *rotation) array(b *plan.Buffer) *rotatedArray {
	if i := slices.IndexFunc(r.arrays, func(a *rotatedArray) bool { return a.buffer == b }); i >= 0 {
		return r.arrays[i]
	}
	return nil
}

// findArrays lists the arrays of the swaps, and returns an error unless all can be put right after the loop.
// It takes the number of uses of each temporary in the whole plan.
func (r *rotation) findArrays(uses map[*plan.Buffer]int) error {
	for _, s := range r.swaps {
		for _, b := range []*plan.Buffer{s.dst, s.src} {
			if r.array(b) == nil {
				if err := r.addArray(b, s.interior, uses[b]); err != nil {
					return err
				}
			}
			if r.array(b).interior != s.interior {
				return fmt.Errorf("another copy covers a different part of %s", r.name(b))
			}
		}
		if err := r.checkRefresh(s); err != nil {
			return err
		}
	}
	return nil
}

func (r *rotation) addArray(b *plan.Buffer, interior plan.Box, usesInPlan int) error {
	if r.loop.Cond != nil && r.loop.Cond.Buffer == b {
		return fmt.Errorf("%s holds the condition", r.name(b))
	}
	if b.Storage != nil && plan.Contains[*plan.Host](r.original) { // which may submit work of its own
		return fmt.Errorf("a host function could use %s, which is not a Temp", r.name(b))
	}
	usesInLoop := 0
	plan.Uses(r.original, func(u plan.Use) {
		if u.View.Buffer == b {
			usesInLoop++
		}
	})
	a := &rotatedArray{buffer: b, first: b, interior: interior, private: usesInLoop == usesInPlan}
	r.arrays = append(r.arrays, a)
	return r.findFrame(a)
}

// checkRefresh makes sure that the destination still has what a stale source should, when the pass ends.
func (r *rotation) checkRefresh(s swap) error {
	if !s.stale || r.array(s.src).private {
		return nil
	}
	changes := func(t plan.BoxUse) bool { return t.Access&ir.Writes != 0 && t.Box.Overlaps(s.interior) }
	for node := s.node + 1; node < len(r.loop.Body.Nodes); node++ {
		task := title(r.loop.Body.Nodes[node])
		if slices.ContainsFunc(r.footprints(s.dst)[node], changes) {
			return fmt.Errorf("%v may change %s afterwards, so what is left in %s would be lost; make that a Temp that only this loop uses",
				task, r.name(s.dst), r.name(s.src))
		}
		if slices.ContainsFunc(r.swaps, func(later swap) bool { return later.node == node && later.src == s.dst }) {
			return fmt.Errorf("%s would then give up its buffer too, so what is left in %s would be lost; make that a Temp that only this loop uses",
				r.name(s.dst), r.name(s.src))
		}
	}
	return nil
}

// findPhases follows the buffers from pass to pass, and reports whether they are back within some passes.
func (r *rotation) findPhases(most int) bool {
	now := arrangement{}
	for _, a := range r.arrays {
		now[a.buffer] = a.first
	}
	r.phases = nil
	for len(r.phases) == 0 || !maps.Equal(now, r.phases[0]) {
		r.phases = append(r.phases, maps.Clone(now))
		for _, s := range r.swaps {
			now[s.dst], now[s.src] = now[s.src], now[s.dst]
		}
		if len(r.phases) > most {
			return false
		}
	}
	return true
}

// body returns that of a phase. What is left of a swap comes between all the
// earlier and all the later uses of its arrays, as those then meet in other buffers.
func (r *rotation) body(phase int) *plan.Graph {
	var (
		now     = maps.Clone(r.phases[phase])
		swaps   = r.swaps // that are still to come
		out     = new(plan.Graph)
		ends    = make([]int, len(r.loop.Body.Nodes)) // in out
		users   = map[*plan.Buffer][]int{}            // the nodes of out that use each array
		swapped = map[*plan.Buffer][]int{}            // the node of out that ends each array's latest swap
	)
	moved := func(v *plan.View) *plan.View {
		if v == nil || now[v.Buffer] == nil {
			return v
		}
		return v.On(now[v.Buffer])
	}
	for i, n := range r.loop.Body.Nodes {
		deps := renumbered(n.Deps, ends)
		used := r.arraysOf(n.Task)
		for _, b := range used {
			deps = append(deps, swapped[b]...)
		}
		if len(swaps) > 0 && swaps[0].node == i {
			s := swaps[0]
			swaps = swaps[1:]
			deps = out.Splice(plan.Infer(r.carry(s, now), n.Site), slices.Concat(deps, users[s.dst], users[s.src]))
			now[s.dst], now[s.src] = now[s.src], now[s.dst]
			swapped[s.dst] = []int{len(out.Nodes)}
			swapped[s.src] = swapped[s.dst]
			n.Task = nil
		}
		ends[i] = len(out.Nodes)
		out.Nodes = append(out.Nodes, plan.Node{Task: plan.Rebind(n.Task, moved), Deps: deps, Site: n.Site})
		for _, b := range used {
			users[b] = append(users[b], ends[i])
		}
	}
	return out
}

// arraysOf returns the rotated arrays that a task, or one within it, accesses.
func (r *rotation) arraysOf(t plan.Task) (arrays []*plan.Buffer) {
	plan.Uses(t, func(u plan.Use) {
		if b := u.View.Buffer; u.Access != 0 && r.array(b) != nil && !slices.Contains(arrays, b) {
			arrays = append(arrays, b)
		}
	})
	return arrays
}

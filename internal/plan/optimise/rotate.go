package optimise

// Rotation removes copies from a loop.
//
// A loop that computes a new grid and copies it over the old one spends much of its time
// copying. If nothing needs the source of the copy until it is next overwritten, the two arrays can
// trade buffers instead. Such a copy is a swap. A pass then leaves the arrays in other buffers
// than it found them, so the body comes in phases, until they are all back:
//
//	repeat { next = f(a); a = next }      becomes      phase 0: B = f(A)
//	                                                   phase 1: A = f(B)
//
// Here a and next are arrays, and A and B their own buffers. After the loop, every array is put
// back in its own buffer, with the contents that it would have had.
//
// rotatelegal.go lists the conditions under which a copy can be a swap, and rotatecost.go
// says when that pays. rotateneed.go finds the few elements that a swap may still have to copy.
// rotateborder.go deals with copies that cover only part of an array, and rotateshape.go with reshaped arrays.
// rotatebody.go writes the body of each phase, and rotaterestore.go what comes before and after the loop.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// A rotation is a set of copies that a loop can do without.
type rotation struct {
	*loopFacts
	swaps  []swap          // in the order of the body
	arrays []*rotatedArray // in the order of their first swap

	// twoBorders is nil, or else two arrays of one cycle that both have a border.
	twoBorders []*rotatedArray
	// phases holds the arrangement at the start of each phase. It is set once the swaps are chosen.
	phases []arrangement
}

// A swap is a copy that is removed. An array is known by its own buffer.
type swap struct {
	node     int // of the body
	copy     *plan.Copy
	dst, src *plan.Buffer

	// interior is the elements that the copy covers.
	interior plan.Box
	// source is the fate of the source's interior after the copy. What is needed of it is copied back. Where
	// it is stale, a pass ends with the destination's old elements, and not with what was copied.
	source fate
}

// A rotatedArray is an array that trades buffers.
type rotatedArray struct {
	buffer   *plan.Buffer // its own
	first    *plan.Buffer // the one that it has when the loop starts: its own, or a stand-in
	shaped   *plan.Buffer // see [loopFacts.shaped]
	interior plan.Box     // the elements that its first swap covers
	private  bool         // it is a temporary that only the loop uses, so nothing sees what is left in it

	// written is the elements of the interior that the loop may write, and unsure those that it is not sure to.
	written, unsure plan.BoxSet

	border        plan.BoxSet // the elements outside the interior that the loop may use
	writtenBorder plan.BoxSet // those of them that the loop may write
	// bordered is the array of its cycle that has a border, which may be itself, or nil.
	bordered *rotatedArray
}

// loopFacts is what all the rotations that are tried for one loop have in common.
type loopFacts struct {
	original *plan.Loop
	body     *plan.Graph // the original's, in which the kernels that only copy have become copies
	site     errs.Site

	limits   *target.Rotation
	report   *Report
	tempUses map[*plan.Buffer]int // see [optimiser.tempUses]

	// shaped holds, for each array that a copy uses, a buffer of the shape that the array's boxes are in.
	shaped          map[*plan.Buffer]*plan.Buffer
	knownFootprints map[*plan.Buffer][][]plan.BoxUse
}

func (l *loopFacts) String() string { return fmt.Sprint("the loop at ", l.site) }

func (l *loopFacts) name(b *plan.Buffer) string { return l.report.name(b) }

func (l *loopFacts) title(node int) title { return title(l.body.Nodes[node]) }

// footprints returns what each node of the body does to an array whose shape has been chosen.
func (l *loopFacts) footprints(b *plan.Buffer) [][]plan.BoxUse {
	if l.knownFootprints[b] == nil {
		byNode := make([][]plan.BoxUse, len(l.body.Nodes))
		for i, n := range l.body.Nodes {
			t := n.Task
			if isReshaped := l.shaped[b] != b; isReshaped {
				t = plan.Rebind(t, l.inShape)
			}
			byNode[i] = plan.Footprint(t, l.shaped[b])
		}
		l.knownFootprints[b] = byNode
	}
	return l.knownFootprints[b]
}

// isPrivate reports whether a buffer is a temporary that nothing outside the loop uses.
func (l *loopFacts) isPrivate(b *plan.Buffer) bool {
	usesInLoop := 0
	plan.Uses(l.original, func(u plan.Use) {
		if u.View.Buffer == b {
			usesInLoop++
		}
	})
	return usesInLoop == l.tempUses[b]
}

// rotate is the pass that removes the copies that a loop can do without, and gives it a body for each phase.
func (o *optimiser) rotate(loop *loopDraft) {
	r := o.chooseSwaps(loop)
	if r == nil {
		return
	}
	mayPersist := loop.long && firstNonStage(r.body) == nil
	if r.savesLessThanABranch() && !mayPersist {
		r.noteTooCheap()
		return
	}
	loop.rotation = r
	loop.beforeRotation = o.checkpoint()

	for _, a := range r.arrays {
		delete(o.tempUses, a.buffer) // the counts are of arrays, and uses of the buffers are about to differ
	}
	o.addStandIns(r)
	r.phases = r.arrangements(r.limits.MaxForms)
	loop.bodies = make([]*plan.Graph, len(r.phases))
	for phase, start := range r.phases {
		loop.bodies[phase] = r.bodyFrom(start)
	}
}

// chooseSwaps returns the copies that a loop can do without, or nil. It tries each copy of
// the body in turn, along with those that it has accepted. Copies in inner bodies are not tried.
func (o *optimiser) chooseSwaps(loop *loopDraft) *rotation {
	if !o.mayRepayRotation(loop) {
		return nil
	}
	accepted := &rotation{loopFacts: &loopFacts{
		original:        loop.original,
		body:            withKernelsAsCopies(loop.original.Body),
		site:            loop.site,
		limits:          &o.target.Rotation,
		report:          o.report,
		tempUses:        o.tempUses,
		shaped:          map[*plan.Buffer]*plan.Buffer{},
		knownFootprints: map[*plan.Buffer][][]plan.BoxUse{},
	}}
	for node, n := range accepted.body.Nodes {
		accepted.explainPrefixCopy(n.Task)
		c, isCopy := n.Task.(*plan.Copy)
		if !isCopy || accepted.isMinor(c) {
			continue
		}
		tried := accepted.with(node, c)
		err := tried.checkLegal()
		if err == nil {
			err = tried.checkCost(o.options, loop.at)
		}
		if err != nil {
			o.report.note(Declined, "%s is still copied to %s in %v: %v", tried.name(c.Src.Buffer), tried.name(c.Dst.Buffer), tried, err)
			continue
		}
		accepted = tried
	}
	if len(accepted.swaps) == 0 {
		return nil
	}
	return accepted
}

// isMinor reports whether a copy is not worth trying. One element costs nothing to copy.
// And an array can trade its buffer for only one box, which should not be a row of ghost cells.
func (l *loopFacts) isMinor(c *plan.Copy) bool {
	dwarfs := func(n plan.Node) bool {
		other, isCopy := n.Task.(*plan.Copy)
		if !isCopy || other.Dst.Len()/target.RotationAroundBorders().ElementsPerKept <= c.Dst.Len() {
			return false
		}
		return plan.UsesAny(other, func(b *plan.Buffer) bool { return b == c.Dst.Buffer || b == c.Src.Buffer })
	}
	return c.Dst.Len() < 2 || slices.ContainsFunc(l.body.Nodes, dwarfs)
}

// explainPrefixCopy says why a task stays, if it is a kernel that only copies, over a prefix.
func (l *loopFacts) explainPrefixCopy(t plan.Task) {
	launch := asFusable(t)
	if l.report == nil || launch == nil || launch.Prefix == nil {
		return
	}
	for _, move := range analysis.Moves(launch.Code.IR) {
		src, dst := l.name(launch.Args[move.Src].View.Buffer), l.name(launch.Args[move.Dst].View.Buffer)
		l.report.note(Declined, "%s is still copied to %s in %v: only a Prefix is copied, and trading buffers would move the rest too", src, dst, l)
	}
}

// with returns a rotation that also swaps for the copy at a later node, whether or not that is legal.
func (r *rotation) with(node int, c *plan.Copy) *rotation {
	r.chooseShapes(c)
	s := swap{node: node, copy: c, dst: c.Dst.Buffer, src: c.Src.Buffer, interior: r.inShape(c.Src).Bounds()}
	s.source = r.fateOfSource(s)

	larger := &rotation{loopFacts: r.loopFacts, swaps: append(slices.Clip(r.swaps), s)}
	for _, a := range r.arrays {
		larger.arrays = append(larger.arrays, new(*a))
	}
	for _, v := range [...]*plan.View{c.Dst, c.Src} {
		if larger.array(v.Buffer) == nil {
			larger.arrays = append(larger.arrays, r.newArray(v.Buffer, r.inShape(v).Bounds()))
		}
	}
	larger.findBorderedArrays()
	return larger
}

func (l *loopFacts) newArray(b *plan.Buffer, interior plan.Box) *rotatedArray {
	a := &rotatedArray{buffer: b, first: b, shaped: l.shaped[b], interior: interior, private: l.isPrivate(b)}
	writes := filtered(slices.Concat(l.footprints(b)...), plan.BoxUse.Writes)
	a.written = usedBy(writes, plan.BoxSet{interior})
	a.unsure = withoutCertain(plan.BoxSet{interior}, writes)
	l.findBorder(a)
	return a
}

// array returns the array whose own buffer is b, or nil if that does not rotate.
func (r *rotation) array(b *plan.Buffer) *rotatedArray {
	for _, a := range r.arrays {
		if a.buffer == b {
			return a
		}
	}
	return nil
}

func (r *rotation) explain(report *Report) {
	if report == nil {
		return
	}
	for _, s := range r.swaps {
		report.note(Rotated, "%s and %s trade buffers in %v, in place of a copy", r.name(s.dst), r.name(s.src), r)
		if kept := s.source.needed; len(kept) > 0 {
			report.note(Rotated, "each pass of %v still copies the border or the few cells of %s whose values it needs, %d in all, such as %s%v",
				r, r.name(s.src), sizeOf(kept), r.name(s.src), kept[0])
		}
	}
	for _, a := range r.arrays {
		if nodes := r.borderTasks(a); len(nodes) > 0 {
			report.note(Rotated, "the tasks at the border or at a few cells of %s follow it from buffer to buffer: %s", r.name(a.buffer), r.titles(nodes))
		}
		switch {
		case !a.needsStandIn():
		case a.holdsOthersBorder():
			report.note(Rotated, "a temporary of %d bytes stands in for %s in %v, to hold what is not copied of %s; if it does not fit, the copy stays",
				a.buffer.Bytes, r.name(a.buffer), r, r.name(a.bordered.buffer))
		default:
			report.note(Rotated, "a temporary of %d bytes stands in for %s in %v, as other work may read %s%v; if it does not fit, the copy stays",
				a.buffer.Bytes, r.name(a.buffer), r, r.name(a.buffer), a.unsure[0])
		}
	}
}

// titles lists some nodes of the body.
func (l *loopFacts) titles(nodes []int) string {
	var titles []string
	for _, node := range nodes {
		titles = append(titles, l.title(node).String())
	}
	return strings.Join(slices.Compact(titles), ", ")
}

// withKernelsAsCopies returns a body in which each kernel that only copies is a chain of copies.
func withKernelsAsCopies(body *plan.Graph) *plan.Graph {
	out := new(plan.Graph)
	ends := make([]int, len(body.Nodes)) // the last node in out of each chain
	for i, n := range body.Nodes {
		tasks := asCopies(n.Task)
		if tasks == nil {
			tasks = []plan.Task{n.Task}
		}
		deps := renumbered(n.Deps, ends)
		for _, t := range tasks {
			ends[i] = len(out.Nodes)
			out.Nodes = append(out.Nodes, plan.Node{Task: t, Deps: deps, Site: n.Site})
			deps = []int{ends[i]}
		}
	}
	return out
}

// asCopies returns the copies that do what a task does, if it is a launch that does nothing else, and otherwise nil.
func asCopies(t plan.Task) []plan.Task {
	l := asFusable(t)
	if l == nil || l.Prefix != nil || !l.Disjoint() {
		return nil
	}
	var copies []plan.Task
	for _, move := range analysis.Moves(l.Code.IR) {
		dst, dstErr := l.Args[move.Dst].View.Sub(l.Range)
		src, srcErr := l.Args[move.Src].View.Sub(l.Range)
		if dstErr != nil || srcErr != nil {
			return nil // the launch faults, and must still do so
		}
		copies = append(copies, &plan.Copy{Dst: dst, Src: src})
	}
	return copies
}

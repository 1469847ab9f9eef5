package blocking

// This file checks each task of the loop by itself, and takes the checks out of its kernel.
//
// A blocked loop runs kernels on wrong values in its halos, and for sweeps that it may then
// discard. So they must be unable to fault or to take long whatever their data, and do nothing that cannot be undone.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/plan"
)

// maxCoordinate bounds indices, extents and strides, so that a blocked loop can compute them in 32 bits.
const maxCoordinate = 1 << 30

// A task is a copy, a fill, or a launch of a kernel that has no checks.
type task struct {
	plan.Node
	launch *plan.Launch    // nil for a copy or a fill
	zones  []analysis.Zone // of the launch, the largest first
}

func (t *task) String() string { return title(t.Node) }

// mayBeStencil reports whether the body itself has a kernel that uses, at other indices than
// its own, an array that the loop writes. It spares most other loops the time of the analysis.
func (l *Loop) mayBeStencil() (found bool) {
	for _, n := range l.original.Body.Nodes {
		launch, isLaunch := n.Task.(*plan.Launch)
		if !isLaunch || launch.Range.Rank == 0 || launch.Code.IR.Threaded || launch.Prefix != nil {
			continue
		}
		plan.OwnUses(launch, func(u plan.Use) {
			if u.Access != 0 && u.View.Len() > 1 && l.isWritten[u.View.Buffer] {
				found = found || u.Pattern()&analysis.Own == 0 || l.isUsedThroughOtherViews(u.View)
			}
		})
	}
	return found
}

// isUsedThroughOtherViews reports whether a kernel of the body is passed a view that overlaps v, and starts elsewhere.
func (l *Loop) isUsedThroughOtherViews(v *plan.View) (found bool) {
	if len(l.original.Body.Nodes) > l.limits.MaxSteps {
		return false
	}
	for _, n := range l.original.Body.Nodes {
		if launch, isLaunch := n.Task.(*plan.Launch); isLaunch {
			found = found || slices.ContainsFunc(launch.Args, func(a plan.Arg) bool {
				return a.View != nil && a.View.Offset != v.Offset && a.View.Overlaps(v)
			})
		}
	}
	return found
}

// prepareTasks returns the tasks of a body that do anything, in order.
func (l *Loop) prepareTasks(body []plan.Node) (tasks []*task, err error) {
	var nodes []plan.Node
	for _, n := range body {
		switch t := n.Task.(type) {
		case nil:
		case *plan.Copy, *plan.Fill:
			if len(plan.Kernels(nil, t)) > 0 {
				nodes = append(nodes, n)
			}
		case *plan.Launch:
			for _, launch := range plan.Kernels(nil, t) { // of which an empty one leaves only the results of its reductions
				nodes = append(nodes, plan.Node{Task: launch, Site: n.Site})
			}
		default:
			return nil, fmt.Errorf("it holds %s, and may hold only kernels, copies and fills", title(n))
		}
	}
	if len(nodes) > l.limits.MaxSteps {
		return nil, fmt.Errorf("it has more than %d kernels, copies and fills", l.limits.MaxSteps)
	}
	for _, n := range nodes {
		t, err := l.prepare(n)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

// prepare returns the task for a launch, a copy or a fill.
func (l *Loop) prepare(n plan.Node) (*task, error) {
	t := &task{Node: n}
	launch, isLaunch := n.Task.(*plan.Launch)
	if !isLaunch {
		return t, nil
	}
	if err := checkLaunch(launch); err != nil {
		return nil, fmt.Errorf("%v %w", t, err)
	}
	unproved := firstUnproved(launch)
	if loads := l.loadsOfPassNumber(launch); unproved != nil && len(loads) > 0 {
		launch = l.withBoundedPassNumber(launch, loads)
		unproved = firstUnproved(launch)
	}
	if unproved != nil {
		return nil, fmt.Errorf("%v may fault%s%s", t, where(unproved), remedyFor(unproved))
	}

	general := launch.Code.General()
	proof := []byte(analysis.Prove(general, launch.Facts(nil)))
	allPass := analysis.AssumePassing(general)
	for v := range general.Instrs() {
		if v.Op.IsCheck() {
			proof[v.ID] = allPass[v.ID]
		}
	}
	return t.withCode(launch, l.Code(fmt.Sprint("unchecked ", launch.Code.ID, " ", string(proof)), func() *plan.Code {
		return plan.NewCode(passes.Specialise(general, analysis.Proof(proof), false), nil)
	})), nil
}

// firstUnproved returns a check that may fail in a launch, or a panic that may be reached. It returns nil if there is neither.
func firstUnproved(launch *plan.Launch) *ir.Value {
	for _, zone := range analysis.Zones(launch.Code.General(), launch.Facts(nil)) {
		if zone.Unproved != nil {
			return zone.Unproved
		}
	}
	return nil
}

// remedyFor says, after a semicolon, how to prove that a check passes or that a panic is not reached.
func remedyFor(check *ir.Value) string {
	switch check.Op {
	case ir.CheckIndex, ir.CheckSlice:
		return "; compute its indices from its own, or keep them in range with min and max"
	case ir.CheckDivisor:
		return "; keep the divisor above 0 with max"
	case ir.CheckShift:
		return "; shift by an unsigned number"
	}
	return "; a sweep also runs on wrong values, so test for that after the loop"
}

// withCode returns a task that has the name of t, and is a launch like another but for its code.
func (t *task) withCode(like *plan.Launch, code *plan.Code) *task {
	launch := *like
	launch.Code = code
	zones := analysis.Zones(code.IR, launch.Facts(nil))
	slices.SortStableFunc(zones, func(a, b analysis.Zone) int {
		return cmp.Compare(indicesOf(&b, launch.Range.Rank).Size(), indicesOf(&a, launch.Range.Rank).Size())
	})
	return &task{Node: t.Node, launch: &launch, zones: zones}
}

// passMore adds parameters to a kernel, after those that it is passed. It returns the position of the first.
func passMore(k *ir.Kernel, params ...ir.Param) (first int) {
	first = len(k.Passed())
	k.Params = slices.Insert(k.Params, first, params...)
	for v := range k.Instrs() {
		if v.Op.HasParam() && v.Param >= first {
			v.Param += len(params)
		}
	}
	return first
}

func indicesOf(z *analysis.Zone, rank int) plan.Box { return plan.Box{Rank: rank, Lo: z.Lo, Hi: z.Hi} }

// checkLaunch returns an error, whose text follows the launch's name, unless its kernel is of a kind that can be a step.
func checkLaunch(l *plan.Launch) error {
	k := l.Code.IR
	switch {
	case k.Threaded:
		return errors.New("takes a kernel.Thread; give it a kernel.Index for each dimension")
	case l.Prefix != nil:
		return errors.New("runs over a Prefix")
	case l.Code.Prints:
		return errors.New("prints")
	case k.Count(ir.Atomic) > 0:
		return errors.New("has an atomic operation or a reduction by key, which could not be undone")
	case k.Count(ir.Address) > 0:
		return errors.New("compares addresses")
	case slices.ContainsFunc(k.Params, func(p ir.Param) bool { return p.IfNotFinite != nil }):
		return errors.New("has its reduction checked for NaNs and infinities")
	case k.ReductionsCanFault():
		return errors.New("has a Combine method that may fault")
	case k.Rank == 0 && k.HasReductions():
		return errors.New("has a reduction but no indices; store through a pointer")
	case l.Code.General().HasLoops():
		return errors.New("has a loop that is not unrolled; give that a short count, as a constant")
	case l.Code.General().HasLocals():
		return errors.New("has a local array that is indexed by a variable")
	case !isSmall(l):
		return errors.New("has an index or a stride above 2³⁰")
	}
	return nil
}

// isSmall reports whether all of a launch's indices, extents and strides are within maxCoordinate.
func isSmall(l *plan.Launch) bool {
	largest := 0
	for dim := range l.Range.Rank {
		largest = max(largest, l.Range.Hi[dim], -1-l.Range.Lo[dim])
	}
	for _, a := range l.Args {
		if a.View != nil {
			largest = max(largest, slices.Max(a.View.Extents[:]), slices.Max(a.View.Strides[:]))
		}
	}
	return largest <= maxCoordinate
}

// thickDims returns the dimensions in which a box has more than one index.
func thickDims(box plan.Box) (dims []int) {
	for dim := range box.Rank {
		if box.Extent(dim) > 1 {
			dims = append(dims, dim)
		}
	}
	return dims
}

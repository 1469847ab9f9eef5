// Package banding plans how a CPU runs several sweeps over a band of rows while it is in the cache.
//
// A step is a launch, a copy or a fill, and a row of it is all that has one outermost index. Row y of
//
//	b[y][x] = a[y-1][x] + a[y+1][x]
//
// needs only rows y-1 and y+1 of the step that wrote a, and must wait only for the rows that read the old b[y].
// So a step can follow the one before it at a short distance, and find its data in the cache.
//
// The rows are cut into pieces, which the cores share. Within a piece, each step leaves out a few more rows
// at both ends than those that it depends on: its lag. What remains needs nothing from another piece.
// When all pieces have ended, the gaps between them are filled in, which are independent too:
//
//	step 3    x x A A A A A A y y y y B B B B B B x x
//	step 2    x A A A A A A A A y y B B B B B B B B x
//	step 1    A A A A A A A A A A B B B B B B B B B B
//	          rows ──▶
//
// That is one round. Every index runs once, on the user's own arrays. The rows form a ring, so
// the gap x joins the last piece to the first, and a grid that wraps around needs nothing special.
//
//	steps.go        which tasks can be steps, and the bytes that each of their rows accesses
//	reductions.go   which reductions and conditions a round can have
//	ring.go         gives each row of a step, and each byte of a buffer, a place on the ring
//	lags.go         finds the lags from those places
//	cost.go         chooses the passes, bands and pieces, and says whether they pay
//
// The result is a [plan.Banded]. The CPU's back end runs it.
package banding

import (
	"fmt"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// An Environment is what the optimiser lends to this package.
type Environment struct {
	Target *target.Target
	// Name returns what to call an array in a reason.
	Name func(*plan.Buffer) string
	// Zones returns those of a launch that has no parts, or nil if they are not known.
	Zones func(*plan.Launch) []analysis.Zone
}

// Chain returns the task that does what some nodes do in order, or the reason why there is none.
func Chain(nodes []plan.Node, env Environment) (*plan.Banded, error) {
	return newTask([][]plan.Node{nodes}, &plan.Banded{Count: 1}, 1, env)
}

// Loop returns the task that runs one round of a loop, given the body of each of its phases, or the
// reason why there is none. The caller must give the task its Progress.
func Loop(loop *plan.Loop, bodies []*plan.Graph, env Environment) (*plan.Banded, error) {
	// A round of one pass would be a chain.
	const leastPasses = 2
	phases := make([][]plan.Node, len(bodies))
	for phase, body := range bodies {
		phases[phase] = body.Nodes
	}
	return newTask(phases, &plan.Banded{Count: loop.Count, Cond: loop.Cond}, leastPasses, env)
}

// A draft is a task on its way through this package.
type draft struct {
	Environment
	limits *target.Bands
	task   *plan.Banded

	nodes  [][]plan.Node // by phase, as they would run without bands
	phases [][]*step     // the same, as steps
}

// newTask completes a task that has only its Count and its Cond.
func newTask(nodes [][]plan.Node, task *plan.Banded, leastPasses int, env Environment) (*plan.Banded, error) {
	d := &draft{Environment: env, limits: &env.Target.Bands, task: task, nodes: nodes}
	if err := d.findSteps(); err != nil {
		return nil, err
	}
	if err := d.checkCondition(); err != nil {
		return nil, err
	}
	if err := d.checkReductions(); err != nil {
		return nil, err
	}
	if err := d.placeOnRing(); err != nil {
		return nil, err
	}
	if err := d.chooseSizes(leastPasses); err != nil {
		return nil, err
	}
	for _, steps := range d.phases {
		placed := make([]plan.BandStep, len(steps))
		for i, s := range steps {
			placed[i] = s.BandStep
		}
		task.Phases = append(task.Phases, placed)
	}
	return task, nil
}

func (s *step) String() string { return fmt.Sprintf("%s at %v", plan.Title(s.Task), s.Site) }

package dispatch

// This file dispatches the compound tasks, which are several launches in one program.

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/schedule"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// A compound is the part of a dispatch that only a Folded or a Persistent has.
type compound struct {
	stages     []stageVariant
	geometries []geometry // by stage; the first has the grid and the block

	decides bool           // it is a Folded that decides on the next pass of the loop around it
	loop    *schedule.Loop // of a Persistent, without its stages
}

// A stageVariant is a stage whose kernel is yet to be specialised. That is slow, and
// not needed if the back end has the program already.
type stageVariant struct {
	code    *plan.Code
	variant variant
	stage   schedule.Stage // lacks its Kernel and Shape
}

// ForFolded returns how to run a Folded. If decides is set, its program ends by invoking [schedule.DecideFunction].
func ForFolded(f *plan.Folded, decides bool, t *target.Target) Dispatch {
	var writtenLater []*plan.View // by the stages after the first
	for _, stage := range f.Stages[1:] {
		plan.OwnUses(stage.Launch, func(u plan.Use) {
			if u.Access&ir.Writes != 0 {
				writtenLater = append(writtenLater, u.View)
			}
		})
	}
	c := &compound{decides: decides}
	for i, stage := range f.Stages {
		g := launchGeometry(stage.Launch, true, t)
		s := newStageVariant(stage.Launch, &g, t.Shapes.BlockThreads, &t.Thresholds)
		for param, a := range stage.Args {
			s.stage.Params[param].Changes = i > 0 || sharesBuffer(a.View, writtenLater)
		}
		c.stages = append(c.stages, s)
		c.geometries = append(c.geometries, g)
	}
	d := c.dispatch(t)
	d.Decides = decides
	d.ScratchBytes = schedule.ScratchBytes(f.Stages[0].Code.IR, c.geometries[0].blocks())
	return d
}

// ForPersistent returns how to run a Persistent.
func ForPersistent(p *plan.Persistent, t *target.Target) Dispatch {
	stages := p.Phases[0]
	written := p.Written()
	c := &compound{geometries: loopGeometries(p, t)}
	c.loop = describeLoop(p, written, &c.geometries[0])
	for i, stage := range stages {
		s := newStageVariant(stage.Launch, &c.geometries[i], c.loop.Threads, &t.Thresholds)
		s.stage.AfterBarrier = p.Steps[i].AfterBarrier
		s.stage.Replicated = p.Steps[i].Replicated
		s.stage.Reverses = c.geometries[i].reverses
		for param := range stage.Args {
			s.stage.Params[param] = describeParam(p, written, i, param)
		}
		if stage.Prefix != nil {
			s.stage.Count = describeParam(p, written, i, plan.CountParam)
		}
		c.stages = append(c.stages, s)
	}
	d := c.dispatch(t)
	general := c.loopWith(c.generalStages())
	d.ScratchBytes = general.ScratchBytes()
	d.ScratchSums = len(general.AddedScalars())
	d.Cooperative = c.geometries[0].blocks() > 1
	return d
}

// describeParam returns what the rest of a loop, which writes some views, means for an argument or the count of a stage.
func describeParam(p *plan.Persistent, written []*plan.View, stage, param int) (about schedule.StageParam) {
	launch := p.Phases[0][stage].Launch
	view := launch.ViewOf(param)
	about.Rotates = plan.Rotates(p.Phases, stage, param)
	about.Changes = about.Rotates || sharesBuffer(view, written)
	if scalar := p.Scalar(view); scalar >= 0 {
		about.Scalar = scalar
		about.Adds = param != plan.CountParam && p.Adds(launch, param)
		about.IsScalar = !about.Adds
	}
	return about
}

// describeLoop returns all that the schedule needs of a Persistent, but for its stages.
func describeLoop(p *plan.Persistent, written []*plan.View, g *geometry) *schedule.Loop {
	loop := &schedule.Loop{
		EndBarrier: p.EndBarrier,
		Phases:     len(p.Phases),
		Cond:       p.Cond,
		Passes:     p.Passes,
		Phase:      p.Phase,
		Threads:    g.threads(),
		MaxBlocks:  1,
	}
	if g.blocks() > 1 { // rounded up, so that one program serves many grids
		loop.MaxBlocks = ceilDiv(g.blocks(), ir.WarpSize) * ir.WarpSize
	}
	for _, v := range p.Scalars {
		loop.Scalars = append(loop.Scalars, schedule.Scalar{
			Bytes:     v.Elem,
			Alignment: 1 << bits.TrailingZeros(uint(v.Offset|schedule.WordBytes)),
			Written:   slices.ContainsFunc(written, v.Overlaps),
		})
	}
	return loop
}

// newStageVariant tailors a stage to its launch, in a program whose blocks have at most so many threads.
func newStageVariant(l *plan.Launch, g *geometry, threads int, tuning *target.Thresholds) stageVariant {
	var profile Profile
	profile.Set(l)
	v := tailoredVariant(l, &profile, g, tuning)
	v.shape.Threads = threads
	return stageVariant{code: l.Code, variant: v, stage: schedule.Stage{Params: make([]schedule.StageParam, len(l.Args))}}
}

// sharesBuffer reports whether an argument is in the buffer of any of some views.
// A load may be widened, so all of a buffer counts.
func sharesBuffer(arg *plan.View, views []*plan.View) bool {
	return arg != nil && slices.ContainsFunc(views, func(v *plan.View) bool { return v.Buffer == arg.Buffer })
}

// dispatch returns the part of the compound's dispatch that both kinds have in common.
func (c *compound) dispatch(t *target.Target) Dispatch {
	var key strings.Builder
	for _, s := range c.stages {
		fmt.Fprintf(&key, "%d %v %v\n", s.code.ID, s.variant, s.stage)
	}
	if c.loop != nil {
		fmt.Fprint(&key, *c.loop)
	} else {
		fmt.Fprint(&key, c.decides)
	}
	return Dispatch{
		Key:      Key{compound: key.String()},
		Grid:     c.geometries[0].grid,
		Block:    c.geometries[0].block,
		tuning:   &t.Thresholds,
		compound: c,
	}
}

func (c *compound) schedule(tuning *target.Thresholds) *schedule.Program {
	stages := c.generalStages()
	for i, s := range c.stages {
		stages[i].Kernel = s.variant.specialise(s.code.IR)
	}
	if c.loop != nil {
		return schedule.Persistent(c.loopWith(stages), tuning)
	}
	return schedule.Folded(stages, c.decides, tuning)
}

// generalStages returns the stages with kernels that are not specialised.
// Those have the same parameters, so they are enough to work out the scratch memory.
func (c *compound) generalStages() []schedule.Stage {
	stages := make([]schedule.Stage, len(c.stages))
	for i, s := range c.stages {
		stages[i] = s.stage
		stages[i].Kernel = s.code.IR
		stages[i].Shape = s.variant.shape
	}
	return stages
}

func (c *compound) loopWith(stages []schedule.Stage) schedule.Loop {
	loop := *c.loop
	loop.Stages = stages
	return loop
}

func (c *compound) codes() []*plan.Code {
	codes := make([]*plan.Code, len(c.stages))
	for i, s := range c.stages {
		codes[i] = s.code
	}
	return codes
}

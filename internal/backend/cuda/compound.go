package cuda

// This file compiles and encodes the tasks that are several launches in one kernel.

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/plan"
)

// A compound is how to run a Folded or a Persistent.
type compound struct {
	phases  [][]plan.Stage
	scalars []*plan.View

	shapes       []shape // by stage; the first has the grid
	scratchBytes int

	key  string // all that the code depends on
	emit func() *ptx.Module
}

// A draft is a stage whose kernel is yet to be specialised.
type draft struct {
	ptx.Stage
	code *plan.Code
	variant
}

func draftOf(l *plan.Launch, s *shape, threads int) draft {
	d := draft{code: l.Code, variant: tailored(l, l.Facts(nil), traitsOf(l), s)}
	d.variant.Threads, d.Params = threads, make([]ptx.StageParam, len(l.Args))
	return d
}

func keyOf(drafts []draft) (key string) {
	for _, d := range drafts {
		key += fmt.Sprintf("%d %v %v\n", d.code.ID, d.variant, d.Stage)
	}
	return key
}

func specialised(drafts []draft) (stages []ptx.Stage) {
	for _, d := range drafts {
		d.Kernel, d.Stage.Options = passes.Specialise(d.code.IR, d.proof, d.disjoint), d.variant.Options
		stages = append(stages, d.Stage)
	}
	return stages
}

// sharesBuffer reports whether an argument is in the buffer of any of some views.
// A load may be widened, so all of a buffer counts.
func sharesBuffer(arg *plan.View, views []*plan.View) bool {
	return arg != nil && slices.ContainsFunc(views, func(v *plan.View) bool { return v.Buffer == arg.Buffer })
}

func (g gpu) folded(f *plan.Folded, decides bool) *compound {
	c := &compound{phases: [][]plan.Stage{f.Stages}}
	var writtenLater []*plan.View // by the stages after the first
	for _, stage := range f.Stages[1:] {
		plan.OwnUses(stage.Launch, func(u plan.Use) {
			if u.Access&ir.Writes != 0 {
				writtenLater = append(writtenLater, u.View)
			}
		})
	}
	var drafts []draft
	for i, stage := range f.Stages {
		c.shapes = append(c.shapes, g.shape(stage.Launch, true))
		drafts = append(drafts, draftOf(stage.Launch, &c.shapes[i], blockSize))
		for param, a := range stage.Args {
			drafts[i].Params[param].Changes = i > 0 || sharesBuffer(a.View, writtenLater)
		}
	}
	c.scratchBytes = ptx.ScratchBytes(f.Stages[0].Code.IR, c.shapes[0].blocks())
	c.key, c.emit = fmt.Sprint(keyOf(drafts), decides), func() *ptx.Module { return ptx.EmitFolded(specialised(drafts), decides) }
	return c
}

func (g gpu) persistent(p *plan.Persistent) *compound {
	stages := p.Phases[0]
	c := &compound{phases: p.Phases, scalars: p.Scalars, shapes: g.loopShapes(stages)}
	loop := ptx.Loop{
		EndBarrier: p.EndBarrier, Phases: len(p.Phases), Cond: p.Cond, Passes: p.Passes, Phase: p.Phase,
		Threads: int(c.shapes[0].block[0]), MaxBlocks: 1,
	}
	if blocks := c.shapes[0].blocks(); blocks > 1 {
		loop.MaxBlocks = ceilDiv(blocks, warp) * warp
	}
	written := p.Written()
	for _, v := range p.Scalars {
		loop.Scalars = append(loop.Scalars, ptx.Scalar{Bytes: v.Elem, Alignment: 1 << bits.TrailingZeros(uint(v.Offset|8)), Written: slices.ContainsFunc(written, v.Overlaps)})
	}
	var drafts []draft
	for i, stage := range stages {
		d := draftOf(stage.Launch, &c.shapes[i], loop.Threads)
		d.AfterBarrier, d.Mirrored, d.Reverses = p.Steps[i].AfterBarrier, p.Steps[i].Replicated, c.shapes[i].reverses
		for param, a := range stage.Args {
			changes := sharesBuffer(a.View, written)
			rotates := plan.Rotates(p.Phases, i, param)
			d.Params[param] = ptx.StageParam{Changes: changes || rotates, Rotates: rotates, Scalar: 1 + p.Scalar(a.View)}
		}
		drafts = append(drafts, d)
		c.scratchBytes += ptx.LoopScratchBytes(stage.Code.IR, loop.MaxBlocks)
	}
	c.scratchBytes += ptx.BarrierBytes
	c.key, c.emit = fmt.Sprint(keyOf(drafts), loop), func() *ptx.Module {
		loop.Stages = specialised(drafts)
		return ptx.EmitLoop(loop)
	}
	return c
}

// cooperates reports whether the launch of a Folded or a Persistent has blocks that wait for each other.
func cooperates(t plan.Task, launch *driver.Launch) bool {
	_, persists := t.(*plan.Persistent)
	return persists && launch.Grid[0] > 1
}

// addCompound adds a Folded or a Persistent.
func (p *program) addCompound(graph driver.Graph, deps []driver.Node, n *built) error {
	launch, m, err := p.encodeCompound(n, n.Task)
	if err != nil {
		return err
	}
	p.keep(n, m)
	n.cooperates = cooperates(n.Task, launch)
	n.handle, err = p.device.ctx.AddKernel(graph, deps, launch)
	if err == nil && n.cooperates {
		err = p.device.ctx.SetCooperative(n.handle)
	}
	return err
}

// compile returns how to run a Folded or a Persistent, and its module, which the caller must drop.
func (d *Device) compile(t plan.Task, decides bool) (*compound, *module, error) {
	var c *compound
	if f, ok := t.(*plan.Folded); ok {
		c = d.gpu.folded(f, decides)
	} else {
		c = d.gpu.persistent(t.(*plan.Persistent))
	}
	m, err := d.module(moduleKey{compound: c.key}, func() (*ptx.Module, []*plan.Code) {
		codes := make([]*plan.Code, len(c.shapes))
		for i, s := range c.phases[0] {
			codes[i] = s.Code
		}
		return c.emit(), codes
	})
	return c, m, err
}

// encodeCompound is [encoder.encode] for a Folded or a Persistent.
func (p *program) encodeCompound(n *built, t plan.Task) (*driver.Launch, *module, error) {
	c, m, err := p.device.compile(t, n.decision != nil)
	if err != nil {
		return nil, nil, err
	}
	scratch, err := p.scratchFor(n, c.scratchBytes)
	if err != nil {
		m.drop()
		return nil, nil, err
	}
	p.loop = n.loop
	return p.launchOf(m, &c.shapes[0], scratch, func(w ptx.Word) uint64 {
		switch w.Kind {
		case ptx.Decision:
			return n.decision[w.Dim]
		case ptx.ScalarAddress:
			return c.scalars[w.Param].Device()
		case ptx.Address:
			return c.phases[w.Dim][w.Stage].Args[w.Param].View.Device()
		}
		return wordOf(w, c.phases[0][w.Stage], &c.shapes[w.Stage])
	}), m, nil
}

package cuda

// This file turns a task into the arguments of driver launches.

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// An encoder is for one goroutine at a time. It remembers the latest launch of
// each kernel, so that a similar one needs no proof and no allocation.
type encoder struct {
	device *Device
	link   uint64
	loop   uint64 // the address of the slot of the innermost loop around the launch, or 0

	latest    map[plan.CodeID]*choice
	evictions uint64 // the cache's count when latest was last rid of evicted modules
	args      []ir.ArgFacts
	launch    driver.Launch
}

// A choice is how to run the launches that have certain facts and traits.
type choice struct {
	facts  ir.Facts
	traits traits
	module *module
	shape  shape
}

// encode returns a launch that is valid until the next call, and its module, which
// the caller must drop. It calls scratch if it needs any.
func (e *encoder) encode(l *plan.Launch, site errs.Site, scratch func(bytes int) (uint64, error)) (*driver.Launch, *module, error) {
	c, err := e.choose(l)
	if err != nil {
		return nil, nil, err
	}
	var address uint64
	if l.Code.Reductions > 0 && c.shape.blocks() > 1 {
		address, err = scratch(ptx.ScratchBytes(l.Code.IR, c.shape.blocks()))
	}
	if err != nil {
		c.module.drop()
		return nil, nil, err
	}
	word := func(w ptx.Word) uint64 { return wordOf(w, plan.Stage{Launch: l, Site: site}, &c.shape) }
	return e.launchOf(c.module, &c.shape, address, word), c.module, nil
}

func (e *encoder) launchOf(m *module, s *shape, scratch uint64, other func(ptx.Word) uint64) *driver.Launch {
	words := e.launch.Words[:0]
	for _, w := range m.words {
		switch w.Kind {
		case ptx.LinkAddress:
			words = append(words, e.link)
		case ptx.LoopSlot:
			words = append(words, e.loop)
		case ptx.ModuleID:
			words = append(words, m.id)
		case ptx.Scratch:
			words = append(words, scratch)
		default:
			words = append(words, other(w))
		}
	}
	e.launch.Function, e.launch.Grid, e.launch.Block, e.launch.Words = m.function, s.grid, s.block, append(words, 0) // never empty
	return &e.launch
}

func wordOf(w ptx.Word, l plan.Stage, s *shape) uint64 {
	switch w.Kind {
	case ptx.Origin:
		return uint64(l.SiteOf(w.Param))
	case ptx.Start:
		return uint64(l.Range.Lo[w.Dim])
	case ptx.Count:
		return uint64(l.Range.Extent(w.Dim))
	case ptx.Skip:
		return uint64(s.skip)
	case ptx.Tiles:
		return uint64(s.tiles)
	case ptx.Across:
		return uint64(s.across[w.Dim])
	case ptx.LogWidth:
		return uint64(s.logWidth[w.Dim])
	case ptx.Bits:
		return l.Args[w.Param].Bits
	case ptx.Aggregate:
		return l.Values[int(l.Args[w.Param].Bits)+w.Dim]
	case ptx.Extent:
		return uint64(l.Args[w.Param].View.Extents[w.Dim])
	case ptx.Stride:
		return uint64(l.Args[w.Param].View.Strides[w.Dim])
	}
	return l.Args[w.Param].View.Device()
}

// suits reports whether a choice was made for the same facts and traits.
func (c *choice) suits(facts *ir.Facts, t traits) bool {
	sameRange := c.facts.Lo == facts.Lo && c.facts.Hi == facts.Hi && c.facts.Threads == facts.Threads
	return sameRange && c.traits == t && slices.Equal(c.facts.Args, facts.Args)
}

// choose returns how to run a launch. The caller must drop the module.
func (e *encoder) choose(l *plan.Launch) (_ *choice, err error) {
	cache := &e.device.modules
	facts, traits := l.Facts(e.args), traitsOf(l)
	e.args = facts.Args
	if c := e.latest[l.Code.ID]; c != nil && c.suits(&facts, traits) && cache.hold(c.module) {
		return c, nil
	}
	facts.Args = slices.Clone(facts.Args)
	v, shape := cache.repertoire(l.Code.ID).choose(l, facts, traits, e.device.gpu)
	if l.Code.Reductions > 0 && shape.blocks() > math.MaxInt32 {
		return nil, fmt.Errorf("%w: kernel %s has too many blocks to combine its reductions", errs.ErrOutOfMemory, l.Code.IR.Name)
	}
	c := &choice{facts: facts, traits: traits, shape: shape}
	emit := func() (*ptx.Module, []*plan.Code) { return v.emit(l.Code.IR), []*plan.Code{l.Code} }
	if c.module, err = e.device.module(moduleKey{code: l.Code.ID, variant: v}, emit); err != nil {
		return nil, err
	}
	e.remember(l.Code.ID, c)
	return c, nil
}

// remember keeps a choice, and forgets those whose modules have been evicted.
func (e *encoder) remember(code plan.CodeID, c *choice) {
	if e.latest == nil {
		e.latest = map[plan.CodeID]*choice{}
	}
	if evictions := e.device.modules.evictions.Load(); evictions != e.evictions {
		e.evictions = evictions
		maps.DeleteFunc(e.latest, func(_ plan.CodeID, old *choice) bool { return old.module.isEvicted() })
	}
	e.latest[code] = c
}

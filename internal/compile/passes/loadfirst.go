package passes

// A GPU's thread goes on after a load until it needs the value, so loads that stand together take
// no longer than one. In a fused kernel, those of a later part stand behind the stores and guards of
// the earlier parts, and the assembler moves them past neither. This pass moves them to the start:
//
//	before                                after
//	if p(i) { x[i] = f(load u[i]) }       if p(i) { a = load u[i] }
//	if q(i) { y[i] = g(load v[i]) }       if q(i) { b = load v[i] }
//	                                      if p(i) { x[i] = f(a) }
//	                                      if q(i) { y[i] = g(b) }
//
// A load keeps its guard, so the kernel accesses just what it did. A load may move if its place and its
// guard follow from the indices and the arguments, no check precedes it, and nothing before it may write its array.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/target"
)

// A loadGroup is loads that run under the same conditions, of which there may be none.
type loadGroup struct {
	conditions []*ir.Value
	loads      []*ir.Value
}

// loadFirst returns a fused kernel with its loads at its start, as far as they can be. It leaves any other kernel alone.
func loadFirst(k *ir.Kernel) *ir.Kernel {
	if !isFused(k) {
		return k
	}
	f := newLoadFinder(k)
	for _, s := range stretchesOf(k) {
		f.visit(s)
	}
	if !f.gains {
		return k
	}

	c := newCopier(ir.NewBuilder(k), k)
	loaded := map[*ir.Value]*ir.Var{}
	// The loads that need no guard come last, next to their uses, where the assembler can put some off to save registers.
	slices.SortStableFunc(f.groups, func(a, b loadGroup) int { return len(b.conditions) - len(a.conditions) })
	for _, group := range f.groups {
		group.write(c.Builder, loaded)
	}
	c.replace = func(original *ir.Value, v ir.Value) *ir.Value {
		if loaded[original] != nil {
			return c.Get(loaded[original])
		}
		return c.Emit(v)
	}
	c.copyBlocks()
	result := c.Finish()
	simplifyInPlace(result)
	return result
}

// isFused reports whether a kernel has instructions from several parts.
func isFused(k *ir.Kernel) bool {
	for v := range k.Instrs() {
		if v.Pos.Part > 0 {
			return true
		}
	}
	return false
}

// write makes the loads if their conditions hold, and notes the variable that holds the result of each.
func (g loadGroup) write(b *ir.Builder, loaded map[*ir.Value]*ir.Var) {
	// The places are computed outside the guard, where the parts can share them.
	computed := map[*ir.Value]*ir.Value{}
	places := make([][]*ir.Value, len(g.loads))
	for i, load := range g.loads {
		places[i] = computeEarly(b, load.Args, computed)
	}
	loadAll := func() {
		for i, load := range g.loads {
			v := *load
			v.Args = places[i]
			loaded[load] = ir.NewVar(load.Type)
			b.Set(loaded[load], b.Emit(v))
		}
	}
	if len(g.conditions) == 0 {
		loadAll()
		return
	}
	b.If(conjunction(b, computeEarly(b, g.conditions, computed)), loadAll)
}

// computeEarly writes copies of some values that follow from the indices and the arguments, and of all that they use.
func computeEarly(b *ir.Builder, values []*ir.Value, computed map[*ir.Value]*ir.Value) []*ir.Value {
	copies := make([]*ir.Value, len(values))
	for i, original := range values {
		if computed[original] == nil {
			v := *original
			v.Args = computeEarly(b, original.Args, computed)
			computed[original] = b.Emit(v)
		}
		copies[i] = computed[original]
	}
	return copies
}

// A loadFinder goes through a kernel in order, and collects the loads that can move to its start.
type loadFinder struct {
	kernel  *ir.Kernel
	isEarly []bool // by value ID: it can be computed at the start, from the indices and the arguments

	mayBeWritten []bool // by parameter, so far
	isPastCheck  bool   // every index has been through a check that could fail
	isPastWait   bool   // a store or a branch has come, for which a thread may wait on earlier loads
	bytesLeft    int    // that further loads may take in registers

	groups []loadGroup
	gains  bool // some load of the groups comes after such a wait
}

func newLoadFinder(k *ir.Kernel) *loadFinder {
	f := &loadFinder{
		kernel:       k,
		isEarly:      make([]bool, k.Values),
		mayBeWritten: make([]bool, len(k.Params)),
		bytesLeft:    target.FusedPasses().MaxEarlyBytes,
	}
	for v := range k.Instrs() {
		f.isEarly[v.ID] = v.Op.IsSpeculable() && f.areEarly(v.Args)
	}
	return f
}

func (f *loadFinder) areEarly(values []*ir.Value) bool {
	return !slices.ContainsFunc(values, func(v *ir.Value) bool { return !f.isEarly[v.ID] })
}

func (f *loadFinder) visit(s stretch) {
	f.isPastCheck = f.takeLoads(s.head, nil)
	f.isPastWait = true
	if g := s.guard(); g != nil && f.areEarly(g.conditions()) {
		f.takeLoads(g.body, g.conditions())
	}
	for _, b := range s.inner {
		for _, v := range b.Instrs {
			f.noteWrite(v)
		}
	}
}

// takeLoads collects the loads of a block that runs under some conditions. It reports whether the block ends past a check.
func (f *loadFinder) takeLoads(b *ir.Block, conditions []*ir.Value) (isPastCheck bool) {
	isPastCheck = f.isPastCheck
	for _, v := range b.Instrs {
		isPastCheck = isPastCheck || v.Op.IsCheck()
		f.noteWrite(v)
		if !isPastCheck && f.canMove(v) {
			f.take(v, conditions)
		}
	}
	return isPastCheck
}

func (f *loadFinder) canMove(v *ir.Value) bool {
	return loadsArray(f.kernel, v) && !f.mayBeWritten[v.Param] && f.areEarly(v.Args) && registerBytes(v) <= f.bytesLeft
}

func (f *loadFinder) take(load *ir.Value, conditions []*ir.Value) {
	f.bytesLeft -= registerBytes(load)
	f.gains = f.gains || f.isPastWait
	for i := range f.groups {
		if slices.Equal(f.groups[i].conditions, conditions) {
			f.groups[i].loads = append(f.groups[i].loads, load)
			return
		}
	}
	f.groups = append(f.groups, loadGroup{conditions: conditions, loads: []*ir.Value{load}})
}

func (f *loadFinder) noteWrite(v *ir.Value) {
	if !v.Op.WritesParam() {
		return
	}
	f.isPastWait = true
	for param := range f.mayBeWritten {
		f.mayBeWritten[param] = f.mayBeWritten[param] || f.kernel.MayAlias(param, v.Param)
	}
}

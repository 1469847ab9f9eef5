package region

// This file finds what may differ between the threads of a warp, a block or a launch.
//
// A value varies for one of three reasons:
//
//	x := i + 1                       it is computed from one that varies
//	if i < n { y = 1 }               it is a parameter of a join that threads come to by different jumps
//	for j = 0; j < i; j++ {}; z = j  it is read after a loop that threads leave in different passes
//
// The last two depend on where threads part. The search walks the tree with a stack of the open
// regions, and knows the depth of the innermost whose threads have parted since they entered it.
// A varying If parts them. They are together again at the end of a region, unless a jump that
// only some of them took has left it for one further out.
//
// Everything starts as uniform and can only become varying. A loop is
// walked again until that changes nothing that its next pass starts with.

import "github.com/braid-gpu/braid/internal/compile/ir"

// A divergence holds what varies among the threads at one level.
type divergence struct {
	values        []valueFacts  // by ID
	divides       map[Node]bool // an If whose condition varies, or a loop that threads leave in different passes
	partlyReached map[Node]bool // some threads may get to the node and others not
}

// valueFacts is what is known of one value.
type valueFacts struct {
	varies    bool
	home      *loopFacts // the innermost loop around the definition; nil if there is none
	changesIn *loopFacts // the innermost loop that may give it another value in each pass; nil if there is none
}

// loopFacts is what is known of one loop.
type loopFacts struct {
	parent  *loopFacts
	depth   int  // 1 for an outermost loop
	divides bool // threads may leave it in different passes
}

// nesting returns the number of loops around the loop's body, which is 0 for nil.
func (l *loopFacts) nesting() int {
	if l == nil {
		return 0
	}
	return l.depth
}

// seenFrom returns the facts of a value as a use within a loop sees them. The loop is nil if there is none.
func (d *divergence) seenFrom(v *ir.Value, loop *loopFacts) valueFacts {
	facts := d.values[v.ID]
	for facts.changesIn != nil && facts.changesIn != loop {
		if loop.nesting() > facts.changesIn.depth {
			loop = loop.parent
		} else {
			facts.varies = facts.varies || facts.changesIn.divides
			facts.changesIn = facts.changesIn.parent
		}
	}
	return facts
}

// Depths count the open regions. A loop counts twice: as a whole, and then as its current pass.
const (
	beyondKernel = -1 // where a Return leads; also the depth of parting while all threads are together
	kernelDepth  = 0  // that of the kernel's own body
)

// A frame is an open region, or the current pass of an open loop.
type frame struct {
	// farthestExit is the least depth that a jump leads to which only some of
	// the threads that entered may have taken. It starts as the frame's own depth.
	farthestExit int
}

// arrivals gathers the jumps to an open join.
type arrivals struct {
	depth int // of the frame that the join ends
	jumps []*Jump
	mixed bool // threads that entered the frame together may come by different jumps
}

// A divergenceFinder walks a tree.
type divergenceFinder struct {
	*divergence
	level     Level
	stability *stability
	loops     map[*Loop]*loopFacts

	frames []frame // by depth
	joins  map[*Join]*arrivals
	loop   *loopFacts // the innermost that is open
	parted int        // the depth of the innermost frame whose threads may not all be here
}

// findDivergence returns what varies among the threads that a level names.
func findDivergence(t *Tree, level Level) *divergence {
	f := &divergenceFinder{
		divergence: &divergence{
			values:        make([]valueFacts, t.Values),
			divides:       map[Node]bool{},
			partlyReached: map[Node]bool{},
		},
		level:     level,
		stability: &stability{kernel: t.Kernel},
		loops:     map[*Loop]*loopFacts{},
		frames:    []frame{{farthestExit: kernelDepth}},
		joins:     map[*Join]*arrivals{},
		parted:    beyondKernel,
	}
	f.body(t.Body)
	return f.divergence
}

func (f *divergenceFinder) body(body Body) {
	for i, node := range body {
		f.partlyReached[node] = f.parted != beyondKernel
		switch node := node.(type) {
		case *Code:
			for _, v := range node.Instrs {
				f.instr(v)
			}
		case *Jump:
			to := f.joins[node.To]
			to.jumps = append(to.jumps, node)
			to.mixed = to.mixed || f.parted >= to.depth
			f.leaveFor(to.depth)
		case Region:
			f.region(node, body.ownEnd(i))
		}
	}
}

// leaveFor notes that the threads here go to the end of the frame at a depth.
func (f *divergenceFinder) leaveFor(depth int) {
	if f.parted != beyondKernel {
		innermost := &f.frames[f.parted]
		innermost.farthestExit = min(innermost.farthestExit, depth)
	}
}

// open starts a frame that ends at a join, which may be nil, and returns its depth.
func (f *divergenceFinder) open(end *Join) int {
	depth := len(f.frames)
	f.frames = append(f.frames, frame{farthestExit: depth})
	if end != nil {
		f.joins[end] = &arrivals{depth: depth}
	}
	return depth
}

// close ends the innermost frame. It reports whether some
// of the threads that entered may get to its end and others not.
func (f *divergenceFinder) close() (lostThreads bool) {
	depth := len(f.frames) - 1
	exit := f.frames[depth].farthestExit
	f.frames = f.frames[:depth]
	outer := &f.frames[depth-1]
	outer.farthestExit = min(outer.farthestExit, exit)
	return exit < depth
}

// region walks a region. The end is nil unless it has a join of its own.
func (f *divergenceFinder) region(r Region, end *Join) {
	parted := f.parted
	depth := f.open(end)
	switch r := r.(type) {
	case *If:
		f.sides(r, depth)
	case *Scope:
		f.body(r.Body)
	default:
		f.divides[r] = f.passes(LoopOf(r), depth)
	}
	if f.close() {
		parted = depth - 1
	}
	f.parted = parted

	if end != nil {
		for i, param := range end.Params {
			f.values[param.ID] = valueFacts{varies: f.arrivesVarying(end, i), home: f.loop, changesIn: f.loop}
		}
	}
}

func (f *divergenceFinder) sides(r *If, depth int) {
	f.values[r.Branch.ID].home = f.loop
	parted := f.parted
	if f.seenFrom(r.Cond(), f.loop).varies {
		f.divides[r] = true
		parted = depth
	}
	for _, side := range r.Bodies() {
		f.parted = parted
		f.body(side)
	}
}

// passes walks a loop whose frame is at a depth, and reports whether threads may leave it in different passes.
func (f *divergenceFinder) passes(r *Loop, depth int) bool {
	loop := f.loops[r]
	if loop == nil {
		loop = &loopFacts{parent: f.loop, depth: f.loop.nesting() + 1}
		f.loops[r] = loop
	}
	for i, param := range r.Head.Params {
		varies := f.values[param.ID].varies || f.seenFrom(r.Init[i], f.loop).varies
		f.values[param.ID] = valueFacts{varies: varies, home: loop, changesIn: loop}
	}

	f.loop = loop
	parted := f.parted
	for changed := true; changed; {
		f.parted = parted
		if loop.divides {
			f.parted = depth
		}
		changed = f.pass(r)
	}
	f.loop = loop.parent
	return loop.divides
}

// pass walks the body of the innermost loop once, and reports whether that found more to vary in the next pass.
func (f *divergenceFinder) pass(r *Loop) (changed bool) {
	f.open(r.Head)
	f.body(r.Body)
	if f.close() && !f.loop.divides {
		f.loop.divides = true
		changed = true
	}
	for i, param := range r.Head.Params {
		if !f.values[param.ID].varies && f.arrivesVarying(r.Head, i) {
			f.values[param.ID].varies = true
			changed = true
		}
	}
	return changed
}

// arrivesVarying reports whether the jumps to a join may give threads different values for one of its parameters.
func (f *divergenceFinder) arrivesVarying(join *Join, param int) bool {
	to := f.joins[join]
	for _, jump := range to.jumps {
		arg := jump.Args[param]
		if f.seenFrom(arg, f.loop).varies || to.mixed && arg != to.jumps[0].Args[param] {
			return true
		}
	}
	return false
}

func (f *divergenceFinder) instr(v *ir.Value) {
	facts := valueFacts{home: f.loop}
	switch {
	case v.Op == ir.Return:
		f.leaveFor(beyondKernel)
	case v.Op == ir.SyncBlockAny:
		// Threads that have parted may meet at different barriers.
		facts.varies = f.level > BlockUniform || f.parted != beyondKernel
		facts.changesIn = f.loop
	case f.level == warpUniform && v.Op == ir.Ballot:
		facts.varies = f.parted != beyondKernel
		facts.changesIn = f.loop
	case f.level == warpUniform && dependsOnWarpAlone(v):
		// It is the same in all lanes and in all passes, though its operand varies.
	case !f.stability.isStable(v) || f.levelOf(v) < f.level:
		facts.varies = true
	default:
		for _, arg := range v.Args {
			seen := f.seenFrom(arg, f.loop)
			facts.varies = facts.varies || seen.varies
			if seen.changesIn.nesting() > facts.changesIn.nesting() {
				facts.changesIn = seen.changesIn
			}
		}
	}
	f.values[v.ID] = facts
}

// levelOf says which threads get the same result from a stable instruction, if they give it the same arguments.
func (f *divergenceFinder) levelOf(v *ir.Value) Level {
	kernel := f.stability.kernel
	switch v.Op {
	case ir.Index:
		return Varying
	case ir.Place, ir.Builtin:
		return levelOfPlace(v.Imm)
	case ir.Arg:
		if kernel.Scheduled { // only a function that a thread invokes has scalar parameters
			return Varying
		}
	case ir.Base:
		return levelOfSpace(ir.SpaceOf(kernel.Params[v.Param].Role))
	}
	return LaunchUniform
}

// levelOfPlace says which threads read the same number from a place.
func levelOfPlace(place uint64) Level {
	quantity, _ := ir.SplitPlace(place)
	switch quantity {
	case ir.PlaceBlock:
		return BlockUniform
	case ir.PlaceBlockSize, ir.PlaceGridSize:
		return LaunchUniform
	}
	return Varying
}

// levelOfSpace says which threads share the memory of a space.
func levelOfSpace(space ir.Space) Level {
	switch space {
	case ir.LocalSpace:
		return Varying
	case ir.SharedSpace:
		return BlockUniform
	}
	return LaunchUniform
}

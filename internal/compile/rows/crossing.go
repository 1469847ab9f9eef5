package rows

// This file gives memory to what lanes keep from one segment to the next.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// crossings is what a cut has seen of that. Segments are numbered in the order of the text.
type crossings struct {
	values    []*ir.Value       // those that a segment has loaded from a slot, in order
	lastUse   map[*ir.Value]int // the last segment that has loaded each
	madeIn    map[*ir.Value]segmentPlace
	users     map[int][]segmentPlace // by parameter: the segments that use it
	endsEarly bool                   // a lane may return while others go on
}

// A segmentPlace says where a segment is among the steps.
type segmentPlace struct {
	number        int
	loop          *region.Loop // the innermost step around it that is a loop, or nil
	besideBarrier bool         // each pass of that loop that runs the segment also has a barrier in the same body
}

func newCrossings() *crossings {
	return &crossings{lastUse: map[*ir.Value]int{}, madeIn: map[*ir.Value]segmentPlace{}, users: map[int][]segmentPlace{}}
}

// place returns that of the segment that is being written.
func (s *splitter) place() segmentPlace {
	hasBarrier := func(node region.Node) bool {
		code, isCode := node.(*region.Code)
		return isCode && slices.ContainsFunc(code.Instrs, func(v *ir.Value) bool { return v.Op == ir.Barrier })
	}
	return segmentPlace{number: s.count, loop: s.loop, besideBarrier: slices.ContainsFunc(s.body, hasBarrier)}
}

// keepsOrder reports whether each rounded total gets its values in the order in which threads that take turns
// would give them. That holds if only one segment adds to it, and a barrier lies between any two runs of that.
func (s *splitter) keepsOrder() bool {
	for param, users := range s.seen.users {
		if !s.mem.isOrdered(s.params[param]) {
			continue
		}
		if len(users) > 1 || users[0].loop != nil && !users[0].besideBarrier {
			return false
		}
	}
	return true
}

// addSlots declares the memory of what is known to cross.
func (s *splitter) addSlots() {
	s.slots = map[*ir.Value]int{}
	for _, v := range s.known.values {
		if s.heir(v) == nil {
			s.slots[v] = s.declare(s.mem.addScratch(inScratch, wordBytes*ir.MaxThreads))
		}
	}
	for _, v := range s.known.values {
		if heir := s.heir(v); heir != nil {
			s.slots[v] = s.slots[heir]
		}
	}

	s.spilled = map[int]int{}
	for param, p := range s.Kernel.Params {
		users := s.known.users[param]
		// Even one segment may read what it wrote in an earlier pass.
		if p.Role == ir.Local && (len(users) > 1 || len(users) == 1 && users[0].loop != nil) {
			s.spilled[param] = s.declare(s.mem.addScratch(inScratch, ir.RoundUp(p.Bytes, wordBytes)*ir.MaxThreads))
		}
	}
}

// heir returns a value that a loop carries, and that v can share a slot with, or else nil. In
//
//	loop (sum) { next = sum + x; if done { break next }; yield next }
//
// no segment reads sum once next is there. So next can take its place at once, which saves a segment that would only copy it.
func (s *splitter) heir(v *ir.Value) *ir.Value {
	made, isMade := s.known.madeIn[v]
	if !isMade || made.loop == nil {
		return nil
	}
	for i, carried := range made.loop.Head.Params {
		lastUse, isLoaded := s.known.lastUse[carried]
		takesOther := func(jump *region.Jump) bool { return jump.To == made.loop.Head && jump.Args[i] != v }
		if isLoaded && lastUse <= made.number && !slices.ContainsFunc(s.jumps, takesOther) {
			return carried
		}
	}
	return nil
}

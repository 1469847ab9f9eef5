package rows

// This file cuts a kernel into its steps, which run once for a block or a tile, and the segments
// between them, each of which becomes a loop over its lanes. A lane is a thread or an index.
//
//	s.Data[t.Rank()] = x[t.Global().X]          loop 0
//	t.Barrier()
//	for n := 128; n > 0; n /= 2 {               for n := 128; n > 0; n /= 2 {
//		if t.Rank() < n { … }                       inputs[0] = n
//		t.Barrier()                                 loop 1
//	}                                           }
//
// A segment gets a common value from the steps, through a word of scratch memory. It computes
// a simple integer such as t.Rank() again. Any other value that it has from an earlier
// segment is in a slot, which is an array with an element for each lane.

import (
	"errors"
	"maps"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// split returns the steps of a kernel and its segments, shaped. A kernel that need not be cut has no steps, and is its own only segment.
func split(k *ir.Kernel, mem *memory) (steps *ir.Kernel, segments []*ir.Kernel, err error) {
	hasBarriers := k.Count(ir.Barrier) > 0
	if !hasBarriers { // unrolling a loop with a barrier would repeat its segments
		k = shape(k)
	}
	o := outlineOf(region.Of(withOwnReturns(k)))

	var wanted []region.Region
	for v := range instrsOf(o.Body) {
		if v.Op == ir.Barrier {
			wanted = append(wanted, o.homes[v])
		}
	}
	// Tiles change the order of the indices, which would show in a fault or in a rounded total.
	addsInOrder := func(v *ir.Value) bool { return v.Op.HasParam() && mem.isOrdered(k.Params[v.Param]) }
	if !k.Threaded && !k.CanFault() && !slices.ContainsFunc(slices.Collect(k.Instrs()), addsInOrder) {
		wanted = loopsToTile(o.Tree)
	}
	found := findSteps(o, wanted)
	switch {
	case hasBarriers && found == nil:
		return nil, nil, errors.New("its threads may come to different barriers")
	case len(wanted) == 0 || found == nil:
		return nil, []*ir.Kernel{k}, nil
	}

	// A first cut finds which values cross from one segment to another, so that the second can store them.
	trialMemory := &memory{places: maps.Clone(mem.places)}
	trial := newSplitter(found, trialMemory, &crossings{})
	trial.cut()
	switch {
	case !hasBarriers && (trial.cutsAfterSpin || trial.seen.endsEarly && !found.endsOnOneSide()):
		return nil, []*ir.Kernel{k}, nil
	case trial.cutsAfterSpin:
		return nil, nil, errors.New("it may hold a lock where its threads would have to take turns")
	case !trial.keepsOrder():
		return nil, nil, errors.New("its threads would add to a float sum in another order")
	}
	s := newSplitter(found, mem, trial.seen)
	return s.cut(), s.segments, nil
}

// isOrdered reports whether a parameter is a reduction whose result may depend on the order of its values.
func (m *memory) isOrdered(p ir.Param) bool {
	isFloatSum := p.Role == ir.Reduction && p.Combine == ir.Add && !p.Type.IsInt()
	return isFloatSum || m.places[p.Name].kind == inTotals
}

// A splitter writes the steps. It gathers the work of each lane until something must wait for that, and then makes a segment of it.
type splitter struct {
	*stepSet
	*treeCopier
	mem    *memory
	params []ir.Param // of the steps and of every segment

	known *crossings // what an earlier cut has seen
	seen  *crossings

	pending  region.Body // the work of the next segment
	loop     *region.Loop
	body     region.Body // the one that is being cut
	count    int         // of the segments so far, those without any effect included
	segments []*ir.Kernel

	spins map[*ir.Value]bool // the atomic operations by which a lane may wait for another
	// cutsAfterSpin is set if a segment with one of those ends where the kernel has no barrier. A lane
	// might then stop with a lock in its hands, and the next would wait for that for ever.
	cutsAfterSpin bool

	lane, inputs, ended, anyGoesOn int // parameters
	slots                          map[*ir.Value]int
	spilled                        map[int]int // for each local that several segments use, the parameter that has it for every lane
}

func newSplitter(steps *stepSet, mem *memory, known *crossings) *splitter {
	s := &splitter{stepSet: steps, mem: mem, params: slices.Clone(steps.Kernel.Params), known: known, seen: newCrossings()}
	s.spins = steps.Spins()
	s.lane = s.declare(mem.add(ir.Param{Role: ir.Shared, Bytes: wordBytes}, place{kind: laneNumber}))
	if known.endsEarly {
		s.ended = s.declare(mem.addScratch(inScratch, ir.MaxThreads))
		mem.zeroAllSoFar()
		s.anyGoesOn = s.declare(mem.addScratch(inScratch, wordBytes))
	}
	s.inputs = s.declare(mem.addScratch(inInputs, wordBytes*max(len(steps.isCommon), 1)))
	s.addSlots()

	signature := *steps.Kernel
	signature.Threaded = true // so that it may have shared memory
	signature.Params = s.params
	s.treeCopier = newTreeCopier(&signature, func(b *treeCopier, v *ir.Value) *ir.Value { return b.Emit(*v) })
	s.carries = func(phi *ir.Value) bool { return s.isCommon[phi] }
	return s
}

// wordBytes is the size of the largest scalar.
const wordBytes = 8

func (s *splitter) declare(p ir.Param) int {
	s.params = append(s.params, p)
	return len(s.params) - 1
}

func (s *splitter) cut() *ir.Kernel {
	s.cutBody(s.Body)
	steps := s.Finish()
	return passes.Prune(steps)
}

func (s *splitter) cutBody(body region.Body) {
	for i, node := range body {
		s.body = body
		isLast := i == len(body)-1
		switch node := node.(type) {
		case *region.Code:
			s.cutCode(node)
		case *region.Jump:
			s.jumpTogether(node.To, node.Args)
		case region.Region:
			if s.isStep[node] {
				s.cutStep(node, isLast)
				continue
			}
			s.pending = append(s.pending, node)
			if isLast { // the segment has set the parameters of the join, none of which is common
				s.finishBody(node.After())
			}
		}
	}
}

// finishBody runs the pending work, which ends at a join of the steps or else, given nil, returns.
func (s *splitter) finishBody(end *region.Join) {
	s.runPending(end, end == nil)
	if end == nil {
		s.Op(ir.Return, ir.Void)
	} else {
		s.Jump(s.blockOf(end))
	}
}

func (s *splitter) cutCode(code *region.Code) {
	for _, v := range code.Instrs {
		switch {
		case v.Op == ir.Barrier:
			s.runSegment(nil, false)
		case v.Op == ir.Return:
			s.finishBody(nil)
		case v.Op == ir.Panic:
			s.pending = append(s.pending, &region.Code{Instrs: []*ir.Value{v}})
			s.finishBody(nil)
		case s.isCommon[v]:
			// Its check is among the pending work, and so is whatever wrote what it loads.
			if !v.Op.IsSpeculable() && !isFixedLoad(s.Kernel, v) {
				s.runPending(nil, false)
			}
			s.copyInstr(v)
		case !isInput(v):
			s.pending = append(s.pending, &region.Code{Instrs: []*ir.Value{v}})
		}
	}
}

// jumpTogether has the lanes set their own parameters of a join, and the steps set the common ones and go there.
func (s *splitter) jumpTogether(to *region.Join, args []*ir.Value) {
	s.pending = append(s.pending, &region.Jump{To: to, Args: args})
	s.runPending(to, false)
	s.jump(to, args)
}

func (s *splitter) cutStep(r region.Region, isLast bool) {
	switch r := r.(type) {
	case *region.If:
		s.runPending(nil, false)
		then, otherwise := s.Branch(s.copyOf(r.Cond()))
		s.Enter(then)
		s.cutBody(r.Then)
		s.Enter(otherwise)
		s.cutBody(r.Else)
	case *region.Scope:
		s.cutBody(r.Body)
	default:
		outer := s.loop
		inner := region.LoopOf(r)
		s.jumpTogether(inner.Head, inner.Init)
		s.loop = inner
		s.enter(inner.Head)
		s.cutBody(inner.Body)
		s.loop = outer
	}
	if !isLast {
		s.enter(r.After())
	}
}

// runPending is runSegment for a place that has no barrier.
func (s *splitter) runPending(exit *region.Join, isFinal bool) {
	for v := range instrsOf(s.pending) {
		s.cutsAfterSpin = s.cutsAfterSpin || s.spins[v] && !isFinal
	}
	s.runSegment(exit, isFinal)
}

// runSegment makes a segment of the pending work, and writes the step that runs it. The segment may end
// by a jump to a join of the steps. If it is not final, and all its lanes return, the steps do so too.
func (s *splitter) runSegment(exit *region.Join, isFinal bool) {
	if len(s.pending) == 0 {
		return
	}
	s.count++
	w := newSegmentWriter(s, exit, isFinal)
	segment := w.write(s.pending)
	s.pending = nil
	if segment == nil {
		return
	}

	for i, v := range w.inputs {
		s.store(s.inputs, s.Const(ir.I64, uint64(i*wordBytes)), s.copyOf(v))
	}
	start := s.Const(ir.I64, 0)
	watchesEnds := w.endsEarly && s.known.endsEarly
	if watchesEnds {
		s.store(s.anyGoesOn, start, s.Const(ir.Bool, 0))
	}
	s.Emit(ir.Value{Op: ir.RunLoop, Imm: uint64(len(s.segments))})
	s.segments = append(s.segments, segment)
	if watchesEnds {
		goOn, end := s.Branch(s.load(s.anyGoesOn, ir.Bool, start))
		s.Enter(end)
		s.Op(ir.Return, ir.Void)
		s.Enter(goOn)
	}
}

// isFixedLoad reports whether an instruction loads a certain part of a struct that is passed, or of a table.
func isFixedLoad(k *ir.Kernel, v *ir.Value) bool {
	if v.Op != ir.Load || len(v.Args) != 1 || v.Args[0].Op != ir.Const {
		return false
	}
	p := k.Params[v.Param]
	isWithin := v.Args[0].Imm < uint64(p.Bytes) // else a check that always fails precedes it
	return isWithin && (p.Role == ir.Scalar || p.Role == ir.Table)
}

package rows

// This file writes one segment as a kernel of its own:
//
//	return if the lane has ended
//	load what it has from the steps and from earlier segments
//	the work
//	set the lane's own parameters of the join that the steps go to
//	store what later segments need

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// A segmentWriter writes one segment.
type segmentWriter struct {
	*treeCopier
	split   *splitter
	exit    *region.Join // a join of the steps at which the work may end, or nil
	isFinal bool         // no step follows

	lane      *ir.Value
	inputs    []*ir.Value // the common values that it loads, in the order of their words
	endsEarly bool        // it may return, and is not final
	kept      []keptValue // what it stores at its end
}

// A keptValue is one that a later segment needs, and the variable that holds it meanwhile.
type keptValue struct {
	value    *ir.Value
	variable *ir.Var
}

func newSegmentWriter(s *splitter, exit *region.Join, isFinal bool) *segmentWriter {
	w := &segmentWriter{split: s, exit: exit, isFinal: isFinal}
	signature := *s.Kernel
	signature.Threaded = true
	signature.Params = s.params
	w.treeCopier = newTreeCopier(&signature, func(_ *treeCopier, v *ir.Value) *ir.Value { return w.fetch(v) })
	return w
}

// write returns the segment for some work, or nil if that has no effect.
func (w *segmentWriter) write(work region.Body) *ir.Kernel {
	s := w.split
	rowIndex := ir.Value{Op: ir.Index, Type: ir.I64, Imm: uint64(s.Kernel.Rank - 1)}
	if s.Kernel.Threaded {
		rowIndex = ir.Value{Op: ir.Place, Type: ir.I64, Imm: ir.PlaceThread}
	}
	w.lane = w.Op(ir.Add, ir.I64, w.load(s.lane, ir.I64, w.Const(ir.I64, 0)), w.Emit(rowIndex))
	if mayHaveEnded := s.seen.endsEarly || s.loop != nil; mayHaveEnded && s.known.endsEarly {
		ended, goesOn := w.Branch(w.load(s.ended, ir.Bool, w.lane))
		w.Enter(ended)
		w.Op(ir.Return, ir.Void)
		w.Enter(goesOn)
	}
	w.fetchAll(work)

	done := w.NewBlock()
	if w.body(work, done, true) {
		w.Jump(done)
	}
	w.Enter(done)
	for _, kept := range w.kept {
		w.store(s.slots[kept.value], w.offsetOfLane(kept.value.Type.Size()), w.Get(kept.variable))
	}
	if w.endsEarly && s.known.endsEarly {
		w.store(s.anyGoesOn, w.Const(ir.I64, 0), w.Const(ir.Bool, 1))
	}
	w.Op(ir.Return, ir.Void)

	segment := shape(w.Finish())
	doesSomething := func(v *ir.Value) bool { return v.Op == ir.Panic || v.HasEffect() && !v.Op.IsTerminator() }
	if !segment.HasLoops() && !slices.ContainsFunc(slices.Collect(segment.Instrs()), doesSomething) {
		return nil
	}
	return segment
}

// fetchAll fetches, at the segment's start, each value that the work uses and does not compute.
// So a loop of the segment does not load it in each pass, and the work may then overwrite its slot.
func (w *segmentWriter) fetchAll(work region.Body) {
	isOwn := map[*ir.Value]bool{}
	var used []*ir.Value
	for node := range work.Nodes() {
		switch node := node.(type) {
		case *region.Code:
			for _, v := range node.Instrs {
				isOwn[v] = true
				used = append(used, v.Args...)
			}
		case *region.Jump:
			for i, arg := range node.Args {
				if node.To != w.exit || w.needsSetting(node.To.Params[i], arg) {
					used = append(used, arg)
				}
			}
		case *region.If:
			used = append(used, node.Cond())
		}
		if loop := region.LoopOf(node); loop != nil {
			used = append(used, loop.Init...)
			markParams(isOwn, loop.Head)
		}
		if r, isRegion := node.(region.Region); isRegion && r.After() != w.exit {
			markParams(isOwn, r.After())
		}
	}
	for _, v := range used {
		if !isOwn[v] {
			w.copyOf(v)
		}
	}
}

func markParams(set map[*ir.Value]bool, join *region.Join) {
	for i := 0; join != nil && i < len(join.Params); i++ {
		set[join.Params[i]] = true
	}
}

// needsSetting reports whether a lane must store the argument for a parameter of the exit.
func (w *segmentWriter) needsSetting(phi, arg *ir.Value) bool {
	slots := w.split.slots
	slot, hasSlot := slots[phi]
	argSlot, argHasSlot := slots[arg]
	isThere := hasSlot && argHasSlot && slot == argSlot
	isFirstCut := w.split.known.lastUse == nil
	return !w.split.isCommon[phi] && (isFirstCut || hasSlot && !isThere)
}

// fetch writes what gives the segment a value from outside it.
func (w *segmentWriter) fetch(v *ir.Value) *ir.Value {
	s := w.split
	switch slot, hasSlot := s.slots[v]; {
	case isFixedLoad(s.Kernel, v), !s.isCommon[v] && s.costToRepeat(v, maxRepeated) <= maxRepeated:
		w.copyInstr(v)
	case s.isCommon[v]:
		w.copies[v] = w.load(s.inputs, v.Type, w.Const(ir.I64, uint64(len(w.inputs)*wordBytes)))
		w.inputs = append(w.inputs, v)
	case hasSlot:
		w.copies[v] = w.load(slot, v.Type, w.offsetOfLane(v.Type.Size()))
	default: // this is the first cut, whose segments are thrown away
		w.copies[v] = w.load(s.inputs, v.Type, w.Const(ir.I64, 0))
		if _, isListed := s.seen.lastUse[v]; !isListed {
			s.seen.values = append(s.seen.values, v)
		}
		s.seen.lastUse[v] = s.count
	}
	return w.copies[v]
}

// maxRepeated is the most instructions that a segment computes again, rather than load their result.
const maxRepeated = 32

// costToRepeat returns how many instructions compute a value from inputs and common values.
// It returns more than the budget if they are too many, or if they are not all arithmetic on integers and bools.
func (s *splitter) costToRepeat(v *ir.Value, budget int) (cost int) {
	switch {
	case isInput(v) || s.isCommon[v] || isFixedLoad(s.Kernel, v):
		return 0
	case !v.Op.IsArithmetic() || v.Type.IsFloat():
		return budget + 1
	}
	cost = 1
	for _, arg := range v.Args {
		if cost <= budget {
			cost += s.costToRepeat(arg, budget-cost)
		}
	}
	return cost
}

// offsetOfLane returns that of the lane's element, in an array of elements of some size.
func (w *segmentWriter) offsetOfLane(size int) *ir.Value {
	return w.Op(ir.Mul, ir.I64, w.lane, w.Const(ir.I64, uint64(size)))
}

// keep notes a value that has just been computed, in case a later segment needs it.
func (w *segmentWriter) keep(v *ir.Value) {
	w.split.seen.madeIn[v] = w.split.place()
	if _, hasSlot := w.split.slots[v]; hasSlot {
		variable := ir.NewVar(v.Type)
		w.Set(variable, w.copies[v])
		w.kept = append(w.kept, keptValue{v, variable})
	}
}

// body copies some nodes. A jump to the exit leads to done. It reports whether control can
// come to the end of the nodes, which it can only if they are the segment's own list.
func (w *segmentWriter) body(nodes region.Body, done *ir.Block, isOwnList bool) (goesOn bool) {
	for i, node := range nodes {
		switch node := node.(type) {
		case *region.Code:
			for _, v := range node.Instrs {
				w.instr(v)
				if v.Op.IsTerminator() {
					return false
				}
			}
		case *region.Jump:
			w.leave(node, done)
			return false
		case region.Region:
			w.region(node, done)
			end := node.After()
			if isShared := end == nil || end == w.exit || i == len(nodes)-1 && !isOwnList; isShared {
				return false
			}
			w.arrive(end)
		}
	}
	return isOwnList
}

func (w *segmentWriter) region(r region.Region, done *ir.Block) {
	switch r := r.(type) {
	case *region.If:
		w.At = r.Branch.Pos
		then, otherwise := w.Branch(w.copyOf(r.Cond()))
		w.Enter(then)
		w.body(r.Then, done, false)
		w.Enter(otherwise)
		w.body(r.Else, done, false)
	case *region.Scope:
		w.body(r.Body, done, false)
	default:
		loop := region.LoopOf(r)
		w.jump(loop.Head, loop.Init)
		w.arrive(loop.Head)
		w.body(loop.Body, done, false)
	}
}

func (w *segmentWriter) arrive(join *region.Join) {
	w.enter(join)
	for _, phi := range join.Params {
		w.keep(phi)
	}
}

func (w *segmentWriter) leave(jump *region.Jump, done *ir.Block) {
	if jump.To != w.exit {
		w.jump(jump.To, jump.Args)
		return
	}
	for i, phi := range jump.To.Params {
		if w.needsSetting(phi, jump.Args[i]) {
			arg := w.copyOf(jump.Args[i])
			if slot, hasSlot := w.split.slots[phi]; hasSlot { // which it has not in the first cut
				w.store(slot, w.offsetOfLane(phi.Type.Size()), arg)
			}
		}
	}
	w.Jump(done)
}

func (w *segmentWriter) instr(v *ir.Value) {
	s := w.split
	w.At = v.Pos
	here := s.place()
	if users := s.seen.users[v.Param]; v.Op.HasParam() && !slices.Contains(users, here) {
		s.seen.users[v.Param] = append(users, here)
	}

	spilled, isSpilled := s.spilled[v.Param]
	switch {
	case v.Op == ir.Return && !w.isFinal:
		w.endsEarly = true
		s.seen.endsEarly = true
		if s.known.endsEarly {
			w.store(s.ended, w.lane, w.Const(ir.Bool, 1))
		}
		w.copyInstr(v)
	case v.Op.HasParam() && isSpilled:
		w.accessSpilled(v, spilled)
	default:
		w.copyInstr(v)
	}
	w.keep(v)
}

// accessSpilled writes a load, store or clear of a local that is in scratch memory.
func (w *segmentWriter) accessSpilled(v *ir.Value, spilled int) {
	bytes := ir.RoundUp(w.split.params[v.Param].Bytes, wordBytes)
	start := w.offsetOfLane(bytes)
	if v.Op == ir.Clear {
		w.Repeat(w.Const(ir.I64, uint64(bytes/wordBytes)), func(word *ir.Value) {
			offset := w.Op(ir.Mul, ir.I64, word, w.Const(ir.I64, wordBytes))
			w.store(spilled, w.Op(ir.Add, ir.I64, start, offset), w.Const(ir.U64, 0))
		})
		return
	}
	access := w.withCopiedArgs(v)
	access.Param = spilled
	access.Args[0] = w.Op(ir.Add, ir.I64, start, access.Args[0])
	w.copies[v] = w.Emit(access)
}

package schedule

// This file writes a stage of a register loop (registerloop.go) that has indices.
//
// The indices are dealt out to the threads in row-major order, so each thread has one in each of a few turns.
// Every turn has its own copy of the kernel, since an element that is held needs a register of its own.
// What is the same in all turns is computed only once. With 4 threads and 7 indices, x[i] += a/b × p[i] is
//
//	c = a/b
//	x₀ += c × p₀                       for index 0, 1, 2 or 3
//	if thread < 3 { x₁ += c × p₁ }     for index 4, 5 or 6

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// A turn is one of a thread's indices in some range.
type turn struct {
	index []*ir.Value // an I64 for each dimension
	// isInRange is nil in all turns but the last, for which some threads may have no index.
	isInRange *ir.Value
}

// findTurns computes the thread's indices in each range, ahead of the loop.
func (r *registerWriter) findTurns() {
	for _, s := range r.stageWriters {
		if s.Kernel.Rank == 0 || s.SameRangeAs != s.number {
			continue
		}
		t := s.positionType()
		total := s.indicesInRange()
		turns := make([]turn, s.Turns)
		for i := range turns {
			flat := r.plus(r.convert(t, r.builtin(ir.PlaceThread)), i*r.spec.Threads)
			s.moveTo(s.unflatten(flat, nil))
			turns[i].index = r.getAll(s.index[:s.Kernel.Rank])
			if i == len(turns)-1 {
				turns[i].isInRange = r.less(flat, total)
			}
		}
		r.turns[s.number] = turns
	}
}

// eachTurn writes some work for each of the thread's indices in a stage.
func (r *registerWriter) eachTurn(s *stageWriter, work func(number int, t turn)) {
	for number, t := range r.turns[s.SameRangeAs] {
		if t.isInRange == nil {
			work(number, t)
		} else {
			r.If(t.isInRange, func() { work(number, t) })
		}
	}
}

// eachElement writes some work for each element that the thread holds of an array.
func (r *registerWriter) eachElement(array int, work func(element *ir.Var, memory pointer)) {
	held := r.Arrays[array]
	s := r.stageWriters[held.Stage-r.First]
	elementBytes := s.Kernel.Params[held.Param].Size()
	addressAt := func(index []*ir.Value) pointer {
		memory := s.addressOf(held.Param, false)
		for dim := range index {
			stride := r.constant(ir.I64, elementBytes)
			if dim < len(index)-1 {
				stride = s.paramWord(ir.I64, Stride, held.Param, dim)
			}
			memory.base = r.add(memory.base, r.convert(ir.U64, r.mul(index[dim], stride)))
		}
		return memory
	}
	first := addressAt(r.turns[s.SameRangeAs][0].index)
	r.eachTurn(s, func(number int, t turn) {
		memory := first.at(number * r.spec.Threads * elementBytes) // which takes no arithmetic
		if s.Kernel.Rank > 1 {
			memory = addressAt(t.index)
		}
		work(r.elements[array][number], memory)
	})
}

func (r *registerWriter) loadElements() {
	for array, held := range r.Arrays {
		s := r.stageWriters[held.Stage-r.First]
		t := unsignedOfSize(s.Kernel.Params[held.Param].Size())
		elements := make([]*ir.Var, s.Turns)
		for i := range elements {
			elements[i] = r.newVar(r.constant(t, 0))
		}
		r.elements = append(r.elements, elements)
		r.eachElement(array, func(element *ir.Var, memory pointer) { r.Set(element, r.read(t, ir.Plain, memory)) })
	}
}

func (r *registerWriter) storeElements() {
	for array, held := range r.Arrays {
		if held.IsStoredLater {
			r.eachElement(array, func(element *ir.Var, memory pointer) { r.write(ir.Plain, memory, r.Get(element)) })
		}
	}
}

// runTurns runs a stage for all the thread's indices. Its reductions are left for the next barrier.
func (r *registerWriter) runTurns(s *stageWriter) {
	s.startReductions()
	s.computeInvariants()
	s.untilDone(func() {
		r.eachTurn(s, func(number int, t turn) {
			s.turn = number
			r.setAll(s.index[:s.Kernel.Rank], t.index)
			r.Scope(func(end *region.Label) { s.body(s.Kernel, nil, end) })
		})
		r.eachTurn(s, func(number int, _ turn) { s.makeWaitingStores(number) })
	})
	if len(s.reductions) > 0 {
		s.saveWarpTotals(r.builtin(ir.PlaceThread))
		r.unfinished = append(r.unfinished, s)
	}
}

// A waitingStore is the last store through a parameter in one turn. The assembler moves no load ahead
// of a store, so if each were made at once, every turn would wait for memory by itself.
type waitingStore struct {
	param, turn    int
	address, value *ir.Var
}

// postpone notes a store of the current turn, in place of making it.
func (b *bodyWriter) postpone(store *ir.Value) {
	value := b.storedBy(store)
	i := slices.IndexFunc(b.waiting, func(w waitingStore) bool { return w.param == store.Param && w.turn == b.turn })
	if i < 0 {
		i = len(b.waiting)
		b.waiting = append(b.waiting, waitingStore{store.Param, b.turn, ir.NewVar(ir.U64), ir.NewVar(value.Type)})
	}
	p := b.pointerTo(b.locationOf(store))
	b.Set(b.waiting[i].address, b.plus(p.base, p.offset))
	b.Set(b.waiting[i].value, value)
}

func (s *stageWriter) makeWaitingStores(turn int) {
	for _, store := range s.waiting {
		if store.turn == turn {
			s.write(ir.Plain, global(s.Get(store.address)), s.Get(store.value))
		}
	}
}

// computeInvariants writes those of a stage's instructions that give the same for all indices, and that cannot go wrong.
func (s *stageWriter) computeInvariants() {
	s.invariants = map[*ir.Value]*ir.Value{}
	b := &bodyWriter{stageWriter: s, source: s.Kernel, copyOf: func(v *ir.Value) *ir.Value { return s.invariants[v] }}
	for v := range s.Kernel.Instrs() {
		hasInvariantArgs := true
		for _, arg := range v.Args {
			hasInvariantArgs = hasInvariantArgs && s.invariants[arg] != nil
		}
		mayDivideByZero := (v.Op == ir.Div || v.Op == ir.Rem) && v.Type.IsInt()
		isHarmless := v.Op == ir.Const || v.Op == ir.Arg || v.Op == ir.Extent || v.Op.IsArithmetic() && !mayDivideByZero
		if hasInvariantArgs && (isHarmless || v.Op == ir.Load && s.isLoopScalar(v.Param)) {
			e := s.expressionOf(v)
			if s.registers.common[e] == nil {
				s.registers.common[e] = b.instruction(v)
			}
			s.invariants[v] = s.registers.common[e]
		}
	}
}

// An expression is the same for two invariants only if they have the same value.
type expression struct {
	op             ir.Op
	t              ir.Type
	imm            uint64
	text           string
	args           [3]*ir.Value // in the program
	scalar, writes int          // for a load: which scalar, and how many stages of the pass may have written it
	onlyInstance   *ir.Value    // is set for an instruction that depends on its stage, or has more arguments
}

func (s *stageWriter) expressionOf(v *ir.Value) expression {
	e := expression{op: v.Op, t: v.Type, imm: v.Imm, text: v.Text}
	switch {
	case v.Op == ir.Load:
		e.scalar = s.Params[v.Param].Scalar
		e.writes = s.registers.writes[e.scalar]
	case v.Op.HasParam() || len(v.Args) > len(e.args):
		e.onlyInstance = v
		e.imm = uint64(s.number)
	default:
		for i, arg := range v.Args {
			e.args[i] = s.invariants[arg]
		}
	}
	return e
}

// registerOf returns the variable that stands for a parameter's memory in the current turn, or nil if there is none.
// It also reports whether a store must go to the memory itself as well.
func (s *stageWriter) registerOf(param int) (register *ir.Var, isInMemory bool) {
	if s.registers == nil || param >= len(s.Params) {
		return nil, true
	}
	switch p := s.Params[param]; {
	case p.IsScalar:
		return s.registers.scalarVars[p.Scalar], false
	case p.Holding == OwnElement, p.Holding == LoadsOwnAndOthers:
		return s.registers.elements[p.Held][s.turn], !s.registers.Arrays[p.Held].IsStoredLater
	}
	return nil, true
}

// isAtOwnIndices reports whether the operands of a load are the kernel's indices.
func isAtOwnIndices(load *ir.Value) bool {
	for dim, index := range load.Args {
		if index.Op != ir.Index || int(index.Imm) != dim {
			return false
		}
	}
	return true
}

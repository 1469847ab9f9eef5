package schedule

// This file writes the atomic operations that a GPU has no instruction for, as loops around a compare-and-swap.
//
// That instruction takes a word of 32 or 64 bits, so a narrower integer is changed within its word:
//
//	seen = read the word
//	loop {
//		changed = seen, with the scalar's bits replaced by the result of the operation
//		if changed == seen { break }
//		found = compare-and-swap the word from seen to changed
//		if found == seen { break }
//		seen = found
//	}
//
// The swap fails if another thread has stored to a neighbour since the read, so it never undoes such a store.
//
// Of the threads that retry on one word at the same time only one succeeds, so the work grows with the square
// of their number. The lanes of a warp therefore first combine what they have for the same scalar,
// and one of them runs the loop for all. Where that is not enough, they wait before they retry (backoff.go).

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// An atomicWord is the aligned U32 or U64 that holds a scalar.
type atomicWord struct {
	*writer
	scalar   pointer
	typ      ir.Type   // of the scalar
	firstBit *ir.Value // of the scalar within the word; nil if it fills the word
}

// wordOf returns the word that holds a scalar of some type.
func (w *writer) wordOf(p pointer, t ir.Type) atomicWord {
	word := atomicWord{writer: w, typ: t, scalar: pointer{space: p.space, base: w.plus(p.base, p.offset)}}
	if isNarrow(t) {
		firstByte := w.and(w.convert(ir.U32, word.scalar.base), w.u32(ir.U32.Size()-1))
		word.firstBit = w.times(firstByte, 8)
	}
	return word
}

// isNarrow reports whether a type is smaller than any that a GPU's atomic instructions take.
func isNarrow(t ir.Type) bool { return t.Size() < ir.U32.Size() }

// access returns a Read of the word, or a Modify that names an operation, for the caller to emit.
func (a atomicWord) access(op ir.Op, operation string, operands ...*ir.Value) ir.Value {
	v := access(op, a.typ.Unsigned(), ir.Relaxed, a.scalar, operands...)
	v.Text = operation
	if isNarrow(a.typ) {
		v.Type = ir.U32
		v.Memory.Part = uint8(a.typ.Size())
	}
	return v
}

// bits reads the word.
func (a atomicWord) bits() *ir.Value { return a.Emit(a.access(ir.Read, "")) }

// scalarIn takes the scalar out of the bits of its word.
func (a atomicWord) scalarIn(bits *ir.Value) *ir.Value {
	if isNarrow(a.typ) {
		return a.convert(a.typ, a.shiftRight(bits, a.firstBit))
	}
	return a.Op(ir.Bitcast, a.typ, bits)
}

// amongZeros returns the bits of a word that holds x and has nothing else set.
func (a atomicWord) amongZeros(x *ir.Value) *ir.Value {
	if isNarrow(a.typ) {
		return a.shiftLeft(a.convert(ir.U32, a.convert(a.typ.Unsigned(), x)), a.firstBit)
	}
	return a.Op(ir.Bitcast, a.typ.Unsigned(), x)
}

// after returns the bits that an operation on the scalar leaves in a word that had some others.
func (a atomicWord) after(operation string, bits *ir.Value, operands ...*ir.Value) *ir.Value {
	result := a.amongZeros(ir.AfterAtomic(a, operation, a.scalarIn(bits), operands...))
	if !isNarrow(a.typ) {
		return result
	}
	neighbours := a.and(bits, a.not(a.amongZeros(a.constant(a.typ, -1))))
	return a.or(neighbours, result)
}

// bitwise applies "and", "or" or "xor" to a narrow integer, and returns its old value if that is used.
// It needs no loop, as the operand can be widened with bits that change nothing.
func (a atomicWord) bitwise(operation string, operand *ir.Value, isUsed bool) *ir.Value {
	widened := a.amongZeros(operand)
	if operation == "and" {
		widened = a.not(a.amongZeros(a.not(operand)))
	}
	modify := a.access(ir.Modify, operation, widened)
	if !isUsed {
		modify.Type = ir.Void
		return a.Emit(modify)
	}
	return a.scalarIn(a.Emit(modify))
}

// bySwapping applies any operation with Go's arithmetic, and returns the scalar's old value.
func (a atomicWord) bySwapping(operation string, operands ...*ir.Value) *ir.Value {
	var waits *backOff
	if a.canBeCrowded(operation) {
		waits = a.newBackOff()
	}
	seen := a.newVar(a.bits())
	a.Loop(func(retry *region.Label) {
		expected := a.Get(seen)
		changed := a.after(operation, expected, operands...)
		a.breakUnless(a.unequal(changed, expected), retry)
		found := a.Emit(a.access(ir.Modify, "cas", expected, changed))
		a.breakUnless(a.unequal(found, expected), retry)
		a.Set(seen, found)
		if waits != nil {
			waits.fail(func() { a.Set(seen, a.bits()) })
		}
	})
	return a.scalarIn(a.Get(seen))
}

// canBeCrowded reports whether threads of the whole device may have to retry an operation until each has had its turn.
// Those of a minimum, a maximum or a compare-and-swap mostly find that they have nothing left to do.
func (a atomicWord) canBeCrowded(operation string) bool {
	everyThreadStores := operation == "add" || operation == "swap"
	return everyThreadStores && isNarrow(a.typ) && a.scalar.space == ir.GlobalSpace
}

// extreme applies "min" or "max", and returns the scalar's old value. Most operands change nothing, which one read shows.
//
// For floats, the integer instructions would nearly do, as the bits of floats have the order of their values.
// But no NaN comes both first and last in that order, so they could replace one that another thread has just stored.
func (a atomicWord) extreme(operation string, operand *ir.Value) *ir.Value {
	seen := a.bits()
	old := a.newVar(a.scalarIn(seen))
	staysTheSame := a.equal(a.after(operation, seen, operand), seen)
	a.unless(staysTheSame, func() { a.Set(old, a.together(operation, operand)) })
	return a.Get(old)
}

// together is bySwapping for an operation that is associative. Lanes that have the same scalar are peers.
// Their operations take effect at once, as if from the highest lane down, and that lane does the swapping.
func (a atomicWord) together(operation string, operand *ir.Value) *ir.Value {
	lanes := a.Op(ir.ActiveLanes, ir.U32)
	peers := a.lanesWithSame(a.scalar.base, lanes)
	leader := a.highestLane(peers)
	before, total := a.combineWithPeers(operation, operand, peers, lanes)

	isLeader := a.equal(a.builtin(ir.PlaceLane), leader)
	found := ir.NewVar(a.typ)
	a.If(isLeader, func() { a.Set(found, a.bySwapping(operation, total)) })
	// Even a lane that has no use for this waits here, so that its later accesses come after its operation.
	// Waiting for its peers alone would scatter the warp, which makes crowded additions twenty times as slow.
	old := a.Op(ir.ShuffleFrom, a.typ, a.Get(found), leader, a.withOwnLane(lanes))
	return a.choose(isLeader, old, ir.AfterAtomic(a, operation, old, before))
}

// combineWithPeers returns the combined operands of a lane's higher peers, if it has any, and those of all
// its peers. All the lanes make the same passes, since shuffles among different sets would run one after another.
func (w *writer) combineWithPeers(operation string, operand, peers, lanes *ir.Value) (before, total *ir.Value) {
	lane := w.builtin(ir.PlaceLane)
	without := func(set, member *ir.Value) *ir.Value { return w.and(set, w.not(w.setOfLane(member))) }

	first := w.highestLane(peers)
	soFar := w.newVar(w.Op(ir.ShuffleFrom, operand.Type, operand, first, lanes))
	beforeOwn := ir.NewVar(operand.Type)
	waiting := w.newVar(without(peers, first))
	w.rolledLoop(func(loop *region.Label) {
		hasNext := w.nonZero(w.Get(waiting))
		w.breakUnless(w.Op(ir.VoteAny, ir.Bool, hasNext, lanes), loop)
		next := w.choose(hasNext, w.highestLane(w.Get(waiting)), first)
		offered := w.Op(ir.ShuffleFrom, operand.Type, operand, next, lanes)
		combined := w.Get(soFar)
		w.Set(beforeOwn, w.choose(w.equal(next, lane), combined, w.Get(beforeOwn)))
		w.Set(soFar, w.choose(hasNext, ir.AfterAtomic(w, operation, combined, offered), combined))
		w.Set(waiting, without(w.Get(waiting), next))
	})
	return w.Get(beforeOwn), w.Get(soFar)
}

// lanesWithSame returns those of some lanes that have the same address as this one.
func (w *writer) lanesWithSame(address, lanes *ir.Value) *ir.Value {
	same := w.Op(ir.MatchLanes, ir.U32, w.convert(ir.U32, address), lanes)
	if address.Type == ir.U32 {
		return same
	}
	upperHalf := w.convert(ir.U32, w.shiftRight(address, w.u64(32)))
	return w.and(same, w.Op(ir.MatchLanes, ir.U32, upperHalf, lanes))
}

// withOwnLane adds a lane to a set that has it already, which keeps NVIDIA's assembler from taking
// the set to be the same in all the lanes that run together.
//
// Lanes can come to an atomic in several groups, by different branches. While one group's leader
// retries, another group may catch up, and the two then go on as one. A shuffle after the retries that
// took one group's set for both would let some lanes pass early, and leave the rest waiting for ever.
func (w *writer) withOwnLane(lanes *ir.Value) *ir.Value {
	return w.or(lanes, w.setOfLane(w.builtin(ir.PlaceLane)))
}

// setOfLane returns the set that has only one lane.
func (w *writer) setOfLane(lane *ir.Value) *ir.Value { return w.shiftLeft(w.u32(1), lane) }

// highestLane returns the highest of some lanes.
func (w *writer) highestLane(lanes *ir.Value) *ir.Value {
	return w.sub(w.u32(ir.WarpSize-1), w.Op(ir.LeadingZeros, ir.U32, lanes))
}

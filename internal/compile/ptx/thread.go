package ptx

// This file writes what is particular to kernels that take a thread.
//
// A GPU deadlocks if some lanes of a warp wait at a shuffle and the others at a
// barrier. So in a kernel that shuffles or votes, the lanes first meet and tell
// each other what they have come for. Those at a barrier, or at the end, keep
// meeting until the rest have got to one too. Likewise, if threads that have
// finished cannot simply exit, they attend barriers until all have finished.

import "github.com/braid-gpu/braid/internal/compile/ir"

// What lanes meet for.
const (
	meetToWait = iota
	meetToVote
	meetToShuffle32
	meetToShuffle64
)

var placeRegisters = [...]string{"tid.", "ctaid.", "ntid.", "nctaid."}

func (e *emitter) place(place int) string {
	return e.convert(ir.I64, ir.I32, e.special(placeRegisters[place/3]+"xyz"[place%3:][:1]))
}

// linear flattens a three-dimensional special register and its size.
func (s *stage) linear(t ir.Type, position, size string) (index, count string) {
	read := func(name string) string { return s.convert(t, ir.U32, s.special(name)) }
	if !s.kernel.Threaded {
		return read(position + ".x"), read(size + ".x")
	}
	index, count = read(position+".z"), read(size+".z")
	for _, axis := range []string{".y", ".x"} {
		index = s.op(t, "mad.lo", index, read(size+axis), read(position+axis))
		count = s.op(t, "mul.lo", count, read(size+axis))
	}
	return index, count
}

func (s *stage) threads() {
	thread, threads := s.linear(ir.U32, "tid", "ntid")
	fromMyWarp := s.op(ir.U32, "sub", threads, s.def(ir.U32, "and.b32", thread, number(-warpSize)))
	s.warp = s.op(ir.U32, "sub", s.def(ir.U32, "shl.b32", "1", fromMyWarp), "1")

	var state string
	if s.kernel.Synchronises() {
		state = s.loadFaultState()
	}
	shares := false
	for i, p := range s.kernel.Params {
		if p.Role == ir.Shared {
			s.zero("shared", s.variables[i], p.Bytes, thread, threads)
			shares = true
		}
	}
	switch {
	case s.kernel.Synchronises(): // its threads rely on each other, so after a failure all or none of them run
		s.jumpIf(s.def(ir.Bool, "barrier.red.or.pred", "0", s.hasFailed(state)), s.done)
		s.hasLooked = true
	case shares:
		s.ins("barrier.sync", "0")
	}
	s.body(s.kernel, nil, s.done)
	s.label(s.done)
	if s.awaitWarp(); s.lingers() && s.kernel.Count(ir.Barrier) > 0 {
		s.jumpIf(s.def(ir.Bool, "barrier.red.or.pred", "0", s.copy(ir.Bool, "0")), s.done)
	}
}

// lingers reports whether threads that have finished are still needed.
func (s *stage) lingers() bool { return len(s.reductions) > 0 || s.kernel.UsesWarps() }

func (s *stage) barrier() {
	if s.awaitWarp(); s.lingers() {
		// The result is always true. But lanes that meet at different barriers all run the
		// code of one, so the assembler must not be allowed to drop it from any.
		s.jumpIf("!"+s.def(ir.Bool, "barrier.red.or.pred", "0", s.copy(ir.Bool, "1")), s.done)
	} else {
		s.ins("barrier.sync", "0")
	}
}

func (s *stage) awaitWarp() {
	if s.kernel.UsesWarps() {
		again := s.newLabel("Await")
		s.label(again)
		s.jumpIf(s.test("ne", ir.U32, s.meet(meetToWait), s.warp), again)
	}
}

// meet returns the lanes that have come for the same purpose. Nearly always they are together already.
func (s *stage) meet(purpose int) (lanes string) {
	lanes = s.def(ir.U32, "activemask.b32")
	end := s.skipIf(s.test("eq", ir.U32, lanes, s.warp))
	s.ins("match.any.sync.b32", lanes, s.copy(ir.U32, number(purpose)), s.warp)
	end()
	return lanes
}

func (s *stage) ballot(vote string) string {
	lanes := s.meet(meetToVote)
	return s.def(ir.U32, "vote.sync.ballot.b32", vote, lanes)
}

func (s *stage) shuffleFrom(t ir.Type, x, lane string) string {
	lanes := s.meet(meetToShuffle32 + t.Size()/8)
	source := s.shiftCount(lane)
	absent := s.test("eq", ir.U32, s.def(ir.U32, "and.b32", s.op(ir.U32, "shr", lanes, source), "1"), "0")
	return s.shuffle("idx", t, x, s.choose(ir.U32, absent, s.special("laneid"), source), lanes)
}

func (e *emitter) shuffle(mode string, t ir.Type, x, lane, lanes string) string {
	switch {
	case t == ir.Bool:
		return e.test("ne", ir.U32, e.shuffle(mode, ir.U32, e.op(ir.U32, "selp", "1", "0", x), lane, lanes), "0")
	case t.Size() < 8:
		return e.def(t, "shfl.sync."+mode+".b32", x, lane, "31", lanes)
	}
	low, high := e.register(ir.U32), e.register(ir.U32)
	e.ins("mov.b64", vector(low, high), x)
	return e.def(t, "mov.b64", vector(e.shuffle(mode, ir.U32, low, lane, lanes), e.shuffle(mode, ir.U32, high, lane, lanes)))
}

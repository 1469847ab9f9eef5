package ptx

// This file combines reductions in an order that depends only on the launch's
// shape. A thread accumulates in registers, and a block combines its threads
// by shuffles. Each block leaves its result in scratch memory; the last to
// finish combines those the same way and writes the targets. Its ticket wraps
// the counter back to zero, so the scratch is ready for the next launch.

import (
	"math/bits"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

const (
	logWarpSize = 5
	warpSize    = 1 << logWarpSize
)

// A reduction is a parameter with the registers that accumulate it.
type reduction struct {
	ir.Param         // with the type of its accumulator
	target   ir.Type // the type of the values that it takes and of its result
	param    int
	first    int // of its fields, among those of all the reductions
	values   []string
}

func (s *stage) startReductions() {
	for i, p := range s.kernel.Params {
		if p.Role != ir.Reduction {
			continue
		}
		r := &reduction{Param: p, param: i, first: s.fields(), target: p.Type}
		r.Type = p.Accumulator()
		for _, f := range r.Parts() {
			r.values = append(r.values, s.copy(f.Type, literal(f.Type, f.Identity)))
		}
		s.reductions = append(s.reductions, r)
	}
	if len(s.reductions) > 0 && (s.kernel.Rank > 0 || s.kernel.Threaded) {
		s.perWarp = s.variable("shared", 8*s.fields()*s.maxWarps())
	}
}

// fields returns the number of scalars in the reductions.
func (s *stage) fields() (n int) {
	for _, r := range s.reductions {
		n += len(r.values)
	}
	return n
}

func (s *stage) accumulate(param int, x []string) {
	r := s.reductions[slices.IndexFunc(s.reductions, func(r *reduction) bool { return r.param == param })]
	if r.Type != r.target {
		x = []string{s.convert(r.Type, r.target, x[0])}
	}
	s.combine(r, x)
}

func (s *stage) combine(r *reduction, x []string) {
	if r.Combiner == nil {
		s.move(r.Type, r.values[0], s.apply(r.Combine, r.Type, r.values[0], x[0]))
		return
	}
	for i, result := range s.inline(r.Combiner, slices.Concat(r.values, x)) {
		s.move(r.Fields[i].Type, r.values[i], result)
	}
}

func (s *stage) resetReductions() {
	for _, r := range s.reductions {
		for i, f := range r.Parts() {
			s.move(f.Type, r.values[i], literal(f.Type, f.Identity))
		}
	}
}

// save stores the thread's results, eight bytes to a field.
func (s *stage) save(space, address string) {
	for _, r := range s.reductions {
		for i, f := range r.Parts() {
			s.store(f.Type, space, at(address, 8*(r.first+i)), r.values[i])
		}
	}
}

// absorb combines what another thread has saved.
func (s *stage) absorb(space, address string) {
	for _, r := range s.reductions {
		s.combine(r, s.saved(r, space, address))
	}
}

func (s *stage) saved(r *reduction, space, address string) (x []string) {
	for i, f := range r.Parts() {
		x = append(x, s.load(f.Type, space, at(address, 8*(r.first+i))))
	}
	return x
}

func (s *stage) finishReductions() {
	if len(s.reductions) == 0 {
		return
	}
	end := s.newLabel("Reduced")
	s.completeReductions(end)
	s.label(end)
}

// completeReductions writes the targets, unless the stream has failed. One thread
// of the grid then goes on, and all others to a label.
func (s *stage) completeReductions(others string) {
	if s.isPersistent() { // where only a stage that runs once comes here
		s.storeResults()
		return
	}
	var state string
	if len(s.reductions) > 0 {
		state = s.loadFaultState()
	}
	if s.kernel.Rank > 0 || s.kernel.Threaded {
		s.combineGrid(others)
	}
	if len(s.reductions) > 0 {
		s.onlyIf(s.apply(ir.Not, ir.Bool, s.hasFailed(state)), s.storeResults)
	}
}

func (s *stage) storeResults() {
	for _, r := range s.reductions {
		space, target := "shared", s.variables[r.param]
		if target == "" {
			space, target = "global", s.arrayAddress(r.param)
		}
		if r.Type != r.target {
			s.store(r.target, space, at(target, 0), s.convert(r.target, r.Type, r.values[0]))
			continue
		}
		for i, f := range r.Parts() {
			s.store(f.Type, space, at(target, f.Offset), r.values[i])
		}
	}
}

// combineGrid leaves the results in one thread, and sends all others to a label.
func (s *stage) combineGrid(others string) {
	thread, threads := s.linear(ir.U32, "tid", "ntid")
	block, blocks := s.linear(ir.U32, "ctaid", "nctaid")
	notFirst, scratch := s.test("ne", ir.U32, thread, "0"), s.word(ir.U64, Word{Kind: Scratch})
	partials := func(block string) string {
		return s.def(ir.U64, "mad.wide.u32", block, number(8*s.fields()), s.op(ir.U64, "add", scratch, "8"))
	}
	s.combineBlock(thread, threads)
	alone := s.skipIf(s.test("eq", ir.U32, blocks, "1"))

	isLast := s.copy(ir.Bool, "0")
	end := s.skipIf(notFirst)
	s.save("global", partials(block))
	final := s.op(ir.U32, "sub", blocks, "1")
	s.move(ir.Bool, isLast, s.test("eq", ir.U32, s.op(ir.U32, "atom.acq_rel.gpu.global.inc", at(scratch, 0), final), final))
	end()
	s.jumpIf("!"+s.def(ir.Bool, "barrier.red.or.pred", "0", isLast), others)

	s.resetReductions()
	gather, next := s.newLabel("Gather"), s.copy(ir.U32, thread)
	s.label(gather)
	end = s.skipIf(s.test("ge", ir.U32, next, blocks))
	s.absorb("global.cg", partials(next))
	s.ins("add.u32", next, next, threads)
	s.jump(gather)
	end()
	s.combineBlock(thread, threads)

	alone()
	s.jumpIf(notFirst, others)
}

// maxWarps returns a power of two that is at least the warps of a block.
func (s *stage) maxWarps() int { return 1 << bits.Len(uint(s.Threads-1)/warpSize) }

// combineBlock leaves the whole block's results in its first thread.
func (s *stage) combineBlock(thread, threads string) {
	if len(s.reductions) == 0 {
		s.ins("barrier.sync", "0")
		return
	}
	s.combineWarps(thread)
	s.ins("barrier.sync", "0")
	s.onlyIf(s.test("lt", ir.U32, thread, number(warpSize)), func() { s.combineFirstWarp(thread, threads) })
}

func (s *stage) warpSlots(warp string) string {
	return s.op(ir.U32, "mad.lo", warp, number(8*s.fields()), s.op(ir.U32, "mov", s.perWarp))
}

// combineWarps leaves each warp's results in shared memory.
func (s *stage) combineWarps(thread string) {
	s.combineLanes(warpSize)
	s.onlyIf(s.isFirst("laneid"), func() {
		warp := s.op(ir.U32, "shr", thread, number(logWarpSize)) // the assembler would not make this of a division
		s.save("shared", s.warpSlots(warp))
	})
}

// combineFirstWarp follows combineWarps and a barrier, and is for that warp alone.
func (s *stage) combineFirstWarp(thread, threads string) {
	s.resetReductions()
	exists := s.test("lt", ir.U32, s.op(ir.U32, "mul.lo", thread, number(warpSize)), threads)
	s.onlyIf(exists, func() { s.absorb("shared", s.warpSlots(thread)) })
	s.combineLanes(s.maxWarps())
}

var votes = map[ir.Op]string{ir.And: "vote.sync.all.pred", ir.Or: "vote.sync.any.pred"}

// combineLanes leaves in a warp's first lane the results of its first n. The others must hold the identity.
func (s *stage) combineLanes(n int) {
	for _, r := range s.reductions {
		if r.Type == ir.Bool {
			s.ins(votes[r.Combine], r.values[0], r.values[0], s.warp)
			continue
		}
		for distance := n / 2; distance > 0; distance /= 2 {
			var x []string
			for i, f := range r.Parts() {
				x = append(x, s.shuffle("down", f.Type, r.values[i], number(distance), s.warp))
			}
			end := func() {}
			if s.kernel.Threaded { // whose last warp may be short
				source := s.op(ir.U32, "add", s.special("laneid"), number(distance))
				end = s.skipIf(s.test("eq", ir.U32, s.op(ir.U32, "shr", s.warp, source), "0"))
			}
			s.combine(r, x)
			end()
		}
	}
}

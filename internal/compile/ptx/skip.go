package ptx

// This file keeps a kernel from having any effect once its stream has failed.
//
// Kernels are queued long before the host learns of a fault, so each must look for
// itself. Waiting for one load before anything else would slow a short kernel by a
// tenth. So a thread asks for the state of the fault along with its first data, and
// needs the answer only for its first effect. For y[i] = x[i] that is
//
//	state = load the word after the link
//	v = load x[i]
//	store v at (state == faultReported ? the link's sink : &y[i])
//
// A store that is not made at all would be a branch to the assembler, which then
// moves loads past it, so that they are no longer in flight together.
//
// What comes before may work on unspecified data. That is harmless, since its checks
// are made as ever, and a thread that knows of the failure enters no loop.
//
// The load goes through the multiprocessor's cache, which every kernel starts empty. So
// a fault that came before is always seen, and one beside the kernel or in it may be.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// faultState is the address of the state of the stream's fault, as the kernel's own link has it.
func (e *emitter) faultState() string { return at(e.word(ir.U64, Word{Kind: LinkAddress}), linkFault) }

// sink returns the address of memory that nothing reads.
func (e *emitter) sink() string {
	return e.op(ir.U64, "add", e.word(ir.U64, Word{Kind: LinkAddress}), number(int(linkSink)))
}

func (e *emitter) loadFaultState() string { return e.load(ir.U32, "global", e.faultState()) }

func (e *emitter) hasFailed(state string) string {
	return e.test("eq", ir.U32, state, number(faultReported))
}

// pollFault ends a thread's work if its stream has failed since the kernel began.
// The fence empties the cache, so that the multiprocessor's other threads see that too.
func (s *stage) pollFault() {
	s.onlyIf(s.hasFailed(s.load(ir.U32, "relaxed.gpu.global", s.faultState())), func() {
		s.ins("fence.acq_rel.gpu")
		s.jump(s.done)
	})
}

// A lookout follows, through a body's blocks, whether a thread may be there although its stream has failed.
type lookout struct {
	state   string // the register that holds that of the fault; none if the body need not look
	pending []bool // by block: whether threads come to it without having looked

	// For the current block.
	mayHaveFailed bool
	failed        string // the predicate, once the block has needed it
}

// isVisible reports whether an instruction changes what outlasts the kernel.
func (b *body) isVisible(v *ir.Value) bool {
	return v.Op == ir.Print || (v.Op == ir.Store || v.Op == ir.Atomic) && b.role(v.Param) == ir.Array
}

// startLookout comes before the body's first block.
func (b *body) startLookout() {
	k := b.source
	if !k.HasLoops() && !slices.ContainsFunc(slices.Collect(k.Instrs()), b.isVisible) {
		return
	}
	b.state = b.loadFaultState()
	b.pending = slices.Repeat([]bool{true}, len(k.Blocks))
	for _, block := range k.Blocks {
		for _, target := range block.Terminator().Targets {
			if startsLoop := target.ID <= block.ID; startsLoop {
				b.pending[target.ID] = false
			}
		}
	}
	for _, block := range k.Blocks {
		hasLooked := !b.pending[block.ID] || slices.ContainsFunc(block.Instrs, b.isVisible)
		for _, target := range block.Terminator().Targets {
			b.pending[target.ID] = b.pending[target.ID] && !hasLooked
		}
	}
}

// enterBlock comes before each block.
func (l *lookout) enterBlock(block *ir.Block) {
	l.mayHaveFailed = l.state != "" && l.pending[block.ID]
	l.failed = ""
}

// lookBefore writes what must precede an instruction of a block.
func (b *body) lookBefore(v *ir.Value, block *ir.Block) {
	if !b.mayHaveFailed {
		return
	}
	assumesLook := func(target *ir.Block) bool { return !b.pending[target.ID] }
	isDiverted := b.isVisible(v) && v.Op == ir.Store
	endsTile := v.Op == ir.Return && b.Loops && b.failed != ""
	if !b.isVisible(v) && !endsTile && !slices.ContainsFunc(v.Targets, assumesLook) {
		return
	}
	if b.failed == "" {
		b.failed = b.hasFailed(b.state)
	}
	if isDiverted {
		return
	}
	b.onlyIf(b.failed, func() {
		b.keepLoads(block.Instrs[:slices.Index(block.Instrs, v)])
		b.jump(b.done)
	})
	b.mayHaveFailed = false
}

// keepLoads uses what some instructions have loaded. If a thread that leaves had no use
// for that, the assembler would load it only once it knows that the thread stays.
func (b *body) keepLoads(instrs []*ir.Value) {
	if slices.ContainsFunc(instrs, b.isVisible) { // they have been waited for
		return
	}
	for _, v := range instrs {
		if v.Op == ir.Load && b.role(v.Param) == ir.Array {
			b.store(v.Type, "volatile.global", at(b.sink(), 0), b.values[v.ID])
		}
	}
}

// storeAddress returns where a store goes: to a location, or to the sink if the stream has failed.
func (b *body) storeAddress(store *ir.Value, l location) string {
	base, bytes := b.address(l)
	if !b.mayHaveFailed || !b.isVisible(store) {
		return at(base, bytes)
	}
	return at(b.choose(ir.U64, b.failed, b.sink(), b.op(ir.U64, "add", base, number(bytes))), 0)
}

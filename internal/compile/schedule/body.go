package schedule

// This file copies a kernel's regions into the program, and replaces each
// instruction that speaks of indices, arrays or reductions with what a thread does for it.

import (
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// A bodyWriter writes one copy of a stage's kernel.
type bodyWriter struct {
	*stageWriter
	source  *ir.Kernel        // the stage's kernel, perhaps jammed, and with its skips
	offsets [][ir.MaxRank]int // of the indices of its batch, if it is jammed
	end     *region.Label     // where its returns go

	isConstant []bool // by parameter: the kernel does not change its memory
	vectors    map[*ir.Value]*vectorAccess
	// walksAlongRows is set for the work of a team's loop whose passes differ in their columns.
	walksAlongRows bool

	usedAtomics map[*ir.Value]bool // those whose old value it needs
	work        *ir.Var            // how much the thread has done since it last looked whether it must stop; see poll.go
	looks       *ir.Var            // how often it has looked, if it yields now and then

	state    *ir.Value          // of the stream's fault, if the body has to look at it
	diverted map[*ir.Value]bool // the stores that go to the sink if the stream has failed

	// copyOf returns what stands in the program for a value of the source.
	copyOf func(*ir.Value) *ir.Value
}

// body writes the work of the thread's index, or of its whole batch if k is jammed for some offsets.
// The thread then goes to end, unless it faults or finds that its stream has failed.
func (s *stageWriter) body(k *ir.Kernel, offsets [][ir.MaxRank]int, end *region.Label) {
	k = s.withPolls(k)
	if s.isPastFailureCheck || !needsSkips(k) {
		b := s.newBody(k, offsets, end)
		b.inline(b.instruction)
		return
	}
	skipping, diverted := addSkips(k, s.Shape.Loops)
	b := s.newBody(skipping, offsets, end)
	b.diverted = diverted
	b.state = s.readFaultState()
	b.inline(b.instruction)
}

// withPolls returns a kernel in the form that newBody takes: reducible, and with a poll in each loop that may never end.
func (s *stageWriter) withPolls(k *ir.Kernel) *ir.Kernel {
	return addPolls(region.Reducible(k), &s.tuning.Polls)
}

func (s *stageWriter) newBody(k *ir.Kernel, offsets [][ir.MaxRank]int, end *region.Label) *bodyWriter {
	b := &bodyWriter{stageWriter: s, source: k, offsets: offsets, end: end, isConstant: analysis.Constant(k)}
	b.vectors = b.findVectors()
	return b
}

// inline writes the source, with what replace gives for each of its instructions.
func (b *bodyWriter) inline(replace func(v *ir.Value) *ir.Value) {
	tree := region.Of(b.source)
	b.usedAtomics = analysis.UsedAtomics(tree.Kernel)
	b.startCountingWork()
	b.Inline(tree, func(v *ir.Value, copyOf func(*ir.Value) *ir.Value) *ir.Value {
		if invariant := b.invariants[v]; invariant != nil {
			return invariant
		}
		b.copyOf = copyOf
		return replace(v)
	})
}

// instruction writes what takes the place of one of the source's, and returns its result.
func (b *bodyWriter) instruction(v *ir.Value) *ir.Value {
	args := region.CopiesOf(v.Args, b.copyOf)
	if v.Type == ir.Void {
		b.statement(v, args)
		return nil
	}
	switch v.Op {
	case ir.Index:
		return b.Get(b.index[v.Imm])
	case ir.Arg:
		return b.paramWord(v.Type, Bits, v.Param, 0)
	case ir.Extent:
		return b.paramWord(ir.I64, Extent, v.Param, int(v.Imm))
	case ir.Place:
		return b.place(v.Imm)
	case ir.Address:
		p := b.pointerTo(b.locationOf(v))
		return b.convert(ir.I64, b.plus(p.base, p.offset))
	case ir.Load:
		return b.load(v)
	case ir.Atomic:
		if totals := b.privateTotalsOf(v.Param); totals != nil {
			b.addPrivately(totals, v)
			return nil
		}
		return b.withCopy(v.Param, b.atomic(v, args[b.source.Params[v.Param].Operands():]))
	case ir.HasSpent:
		return b.hasSpent(int(v.Imm))
	case ir.LoopResult:
		return b.product.loopResult(v)
	case ir.Shuffle:
		return b.shuffle(args[0], args[1])
	case ir.Ballot:
		return b.ballot(args[0])
	case ir.Eq, ir.Ne:
		if test := b.testOfBit(v); test != nil {
			return test
		}
	case ir.Div:
		if isConstantPowerOfTwo(v.Args[1]) {
			return b.quotient(args[0], v.Args[1].Imm)
		}
	case ir.Rem:
		if isConstantPowerOfTwo(v.Args[1]) {
			return b.remainder(args[0], v.Args[1].Imm)
		}
	}
	return b.Copy(v, b.copyOf)
}

func (b *bodyWriter) statement(v *ir.Value, args []*ir.Value) {
	switch v.Op {
	case ir.Store:
		b.store(v)
	case ir.Clear:
		b.clearLocal(v.Param)
	case ir.Reduce:
		b.accumulate(v.Param, args)
	case ir.Print:
		b.print(v, args)
	case ir.Barrier:
		b.userBarrier()
	case ir.SkipIfFailed:
		b.skipIfFailed(args)
	case ir.Spend:
		b.spend(int(v.Imm))
	case ir.Poll:
		b.poll(int(v.Imm), b.mustStop)
	case ir.Return:
		b.Break(b.end)
	case ir.Panic:
		b.fault(Site{Value: v}, nil)
	case ir.CheckIndex, ir.CheckSlice, ir.CheckNil, ir.CheckDivisor, ir.CheckShift:
		b.check(v, args)
	default:
		panic("schedule: no rule for " + v.Op.String())
	}
}

func (b *bodyWriter) load(v *ir.Value) *ir.Value {
	if register, _ := b.registerOf(v.Param); register != nil && (b.Params[v.Param].Holding != LoadsOwnAndOthers || isAtOwnIndices(v)) {
		return b.fromBits(v.Type, b.Get(register))
	}
	if element, isMirrored := b.inMirror(v); isMirrored {
		return b.read(v.Type, ir.Plain, element)
	}
	if vector := b.vectors[v]; vector != nil {
		return b.loadFromVector(vector, v)
	}
	return b.read(v.Type, b.readOrder(v.Param), b.pointerTo(b.locationOf(v)))
}

func (b *bodyWriter) store(v *ir.Value) {
	register, isInMemory := b.registerOf(v.Param)
	if register != nil {
		b.Set(register, b.bitsOf(b.storedBy(v)))
	}
	if element, isMirrored := b.inMirror(v); isMirrored {
		b.write(ir.Plain, element, b.storedBy(v))
	}
	if !isInMemory {
		return
	}
	if v.Param < len(b.Params) && b.Params[v.Param].StoresAfterTurns {
		b.postpone(v)
		return
	}
	if vector := b.vectors[v]; vector != nil {
		b.storeToVector(vector, v)
		return
	}
	write := func() { b.write(ir.Plain, b.destination(v, b.locationOf(v)), b.storedBy(v)) }
	if b.mayStore != nil && b.spaceOf(v.Param) == ir.GlobalSpace {
		b.If(b.mayStore, write)
		return
	}
	write()
}

// storedBy returns the copy of the value that a Store stores.
func (b *bodyWriter) storedBy(store *ir.Value) *ir.Value {
	return b.copyOf(store.Args[len(store.Args)-1])
}

// readOrder lets a read use the read-only cache, if it is of global memory that nothing in the program can change.
func (b *bodyWriter) readOrder(param int) ir.Order {
	if b.spaceOf(param) != ir.GlobalSpace {
		return ir.Plain
	}
	if b.source.Params[param].Role != ir.Array { // it is a table, or a value in the overflow
		return ir.ReadOnly
	}
	mayChange := !b.isConstant[param] || b.source.ReducesInPlace() || b.Params[param].Changes
	if mayChange {
		return ir.Plain
	}
	return ir.ReadOnly
}

func (w *writer) getAll(vars []*ir.Var) []*ir.Value {
	values := make([]*ir.Value, len(vars))
	for i, x := range vars {
		values[i] = w.Get(x)
	}
	return values
}

func (w *writer) setAll(vars []*ir.Var, values []*ir.Value) {
	for i, x := range vars {
		w.Set(x, values[i])
	}
}

package rows

// This file turns a kernel into a loop. Accesses get addresses, and whatever is the same
// for all the indices of the loop moves to its header, which is the start of the first block.
//
// The result has these operations, which no pass may see:
//
//	word "Index[0]"       a field of the loop's state, or its first index if the Text is FirstIndex
//	index                 the index that the loop counts
//	read, write, modify   as in a scheduled kernel, but with I64 addresses, and any atomic operation
//	load, store, clear    of local memory alone
//	runloop               as in the steps
//
// An instruction of the header may come from a branch that is never taken, so a division there must not panic.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// FirstIndex is the Text of the Word that reads the index at which a loop starts.
const FirstIndex = "first"

// A Loop is a kernel, lowered.
type Loop struct {
	Tree *region.Tree
	// Header lists the instructions that run once before the loop, and InHeader is the same as a set.
	Header   []*ir.Value
	InHeader map[*ir.Value]bool
	// Limits end the loop early, where the header would stop being true; see run.go.
	Limits []Limit
	// The loop has nothing to do up to its end unless all the Guards are true. They are values of the header.
	Guards []*ir.Value
	// The loop cannot start unless all the Needs are true. Only one for vectors has any.
	Needs []*ir.Value
	// Totals has the address of each reduction that the loop adds to, by parameter.
	Totals map[int]*ir.Value

	// IsSerial is set if an index may read what the one before has written, though the kernel has no race.
	IsSerial bool
	// FailsLate is set if an index may fault after it has had an effect.
	FailsLate bool
}

// A purpose is what a kernel is lowered for.
type purpose uint8

const (
	scalars purpose = iota // a loop that does one index at a time
	vectors                // a loop that does several
	once                   // the steps, which are no loop
)

// A lowering is the state of [lower].
type lowering struct {
	*Loop
	kernel  *ir.Kernel
	mem     *memory
	purpose purpose
	nesting *nesting

	block   *ir.Block // the one that is being rewritten
	at      ir.Pos
	shared  map[expression]*ir.Value // the instructions of the header
	sums    map[*ir.Value]sum        // of the 64-bit integers that are more than themselves
	index   *ir.Value
	pending []pendingLimit

	hasNeeds map[*ir.Block]bool // a check of the block has become one of the Needs
}

// An expression identifies an instruction of the header.
type expression struct {
	op    ir.Op
	typ   ir.Type
	imm   uint64
	param int
	text  string
	args  [4]*ir.Value
}

func lower(k *ir.Kernel, mem *memory, p purpose) *Loop {
	k = withOwnReturns(region.Reducible(k))
	countAtEnds(k)
	l := &lowering{
		Loop:    &Loop{InHeader: map[*ir.Value]bool{}, Totals: map[int]*ir.Value{}},
		kernel:  k,
		mem:     mem,
		purpose: p,
		nesting: nestingOf(k),
		shared:  map[expression]*ir.Value{},
		sums:    map[*ir.Value]sum{},
		index:   &ir.Value{Op: ir.Index, Type: ir.I64},

		hasNeeds: map[*ir.Block]bool{},
	}
	l.sums[l.index] = sum{perIndex: 1}

	replacements := ir.Substitution{}
	for _, b := range k.Blocks {
		instrs := b.Instrs
		b.Instrs = nil
		l.block = b
		for _, v := range instrs {
			replacements.Rewrite(v)
			l.at = v.Pos
			if result := l.replace(v); result != v && result != nil {
				replacements[v] = result
			}
		}
	}
	if p != once {
		l.findGuards()
	}
	l.finish()
	return l.Loop
}

// replace writes what takes the place of an instruction, whose arguments have been replaced.
func (l *lowering) replace(v *ir.Value) *ir.Value {
	switch {
	case isRowIndex(l.kernel, v):
		return l.index
	case v.Op == ir.Const:
		return l.constant(v.Type, v.Imm)
	case v.Op == ir.Index:
		return l.word("Index[%d]", v.Imm)
	case v.Op == ir.Place:
		return l.word("Place[%d]", v.Imm)
	case v.Op == ir.Extent:
		return l.word("Args[%d].Extents[%d]", l.placeOf(v).number, v.Imm)
	case v.Op == ir.Arg:
		return l.inHeader(ir.Value{Op: ir.Read, Type: v.Type, Args: []*ir.Value{l.startOf(v)}})
	case v.Op == ir.Reduce:
		l.Totals[v.Param] = l.startOf(v)
	case v.Op.HasLocation() && l.placeOf(v).kind != onStack:
		return l.access(v)
	case v.Op.IsCheck() && l.checkInHeader(v):
		return nil
	case v.Op.IsArithmetic(), v.Op == ir.Call, v.Op == ir.Approx:
		return l.compute(v)
	}
	l.block.Instrs = append(l.block.Instrs, v)
	return v
}

func (l *lowering) placeOf(v *ir.Value) place { return l.mem.places[l.kernel.Params[v.Param].Name] }

// compute writes an instruction that depends on nothing but its arguments.
func (l *lowering) compute(v *ir.Value) *ir.Value {
	if result := l.followRun(v); result != nil {
		return result
	}
	result := l.emit(*v)
	l.noteSum(result)
	return result
}

// emit writes an instruction, in the header if it can be there.
func (l *lowering) emit(v ir.Value) *ir.Value {
	isVariable := func(arg *ir.Value) bool { return !l.InHeader[arg] }
	// A call is too slow to make for nothing, and Div64 can panic.
	isSureCall := l.block.ID == 0 && v.Text != "Div64" && len(v.Args) <= len(expression{}.args)
	mayMove := v.Op.IsArithmetic() || (v.Op == ir.Call || v.Op == ir.Approx) && isSureCall
	if mayMove && !slices.ContainsFunc(v.Args, isVariable) {
		return l.inHeader(v)
	}
	v.Pos = l.at
	return l.nesting.add(&v, l.block)
}

func (l *lowering) op(op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value {
	return l.emit(ir.Value{Op: op, Type: t, Args: args})
}

// inHeader returns an instruction of the header that equals v, which it adds if there is none.
func (l *lowering) inHeader(v ir.Value) *ir.Value {
	e := expression{op: v.Op, typ: v.Type, imm: v.Imm, param: v.Param, text: v.Text}
	copy(e.args[:], v.Args)
	if l.shared[e] == nil {
		l.shared[e] = &v
		l.InHeader[&v] = true
		l.Header = append(l.Header, &v)
	}
	return l.shared[e]
}

func (l *lowering) constant(t ir.Type, bits uint64) *ir.Value {
	return l.inHeader(ir.Value{Op: ir.Const, Type: t, Imm: t.Canon(bits)})
}

func (l *lowering) integer(n int64) *ir.Value { return l.constant(ir.I64, uint64(n)) }

func (l *lowering) word(format string, args ...any) *ir.Value {
	return l.inHeader(ir.Value{Op: ir.Word, Type: ir.I64, Text: fmt.Sprintf(format, args...)})
}

// startOf returns the address of the argument that an instruction names.
func (l *lowering) startOf(v *ir.Value) *ir.Value {
	return l.word("Args[%d].Address", l.placeOf(v).number)
}

// addressOf returns that of the scalar that an instruction locates.
func (l *lowering) addressOf(v *ir.Value) sum {
	p, at := l.kernel.Params[v.Param], l.placeOf(v)
	address := sumOfOne(l.startOf(v))
	if at.kind == inScratch || at.kind == inInputs {
		address = sumOfOne(l.word("Scratch")).plus(sum{constant: int64(at.number)}, 1)
	}
	for i, operand := range v.Args[:p.Operands()] {
		switch {
		case i < p.Rank-1:
			stride := l.word("Args[%d].Strides[%d]", at.number, i)
			address = address.plus(sumOfOne(l.op(ir.Mul, ir.I64, operand, stride)), 1)
		case i == p.Rank-1:
			address = address.plus(l.sumOf(operand), int64(p.Size()))
		default:
			address = address.plus(l.sumOf(operand), 1)
		}
	}
	return address
}

// addressInBody writes an address. Its constant stays out of the header, since an access adds that for nothing, and registers are few.
func (l *lowering) addressInBody(address sum) *ir.Value {
	constant := address.constant
	address.constant = 0
	base := l.valueOf(address)
	if constant == 0 {
		return base
	}
	v := &ir.Value{Op: ir.Add, Type: ir.I64, Args: []*ir.Value{base, l.integer(constant)}, Pos: l.at}
	l.block.Instrs = append(l.block.Instrs, v)
	l.nesting.homes[v] = l.block
	return v
}

// access writes an Address, Load, Store or Atomic.
func (l *lowering) access(v *ir.Value) *ir.Value {
	p, kind := l.kernel.Params[v.Param], l.placeOf(v).kind
	if kind == laneNumber {
		return l.word("Lane")
	}
	if isFixed := v.Op == ir.Load && kind == inInputs || isFixedLoad(l.kernel, v); isFixed {
		return l.inHeader(ir.Value{Op: ir.Read, Type: v.Type, Args: []*ir.Value{l.valueOf(l.addressOf(v))}})
	}
	address := l.addressInBody(l.addressOf(v))
	args := slices.Concat([]*ir.Value{address}, v.Args[p.Operands():])
	read := ir.Value{Op: ir.Read, Type: v.Type, Args: args[:1]}
	l.IsSerial = l.IsSerial || kind == inTotals
	switch {
	case v.Op == ir.Address:
		return address
	case v.Op == ir.Store:
		return l.op(ir.Write, ir.Void, args...)
	case v.Op == ir.Load:
		return l.emit(read)
	case p.Role == ir.Shared: // one goroutine runs the whole block
		l.IsSerial = true
		old := l.emit(read)
		l.op(ir.Write, ir.Void, address, ir.AfterAtomic(emitter{l}, v.Text, old, args[1:]...))
		return old
	}
	return l.emit(ir.Value{Op: ir.Modify, Type: v.Type, Text: v.Text, Args: args})
}

// An emitter is a lowering as an [ir.Emitter].
type emitter struct{ *lowering }

func (e emitter) Op(op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value { return e.op(op, t, args...) }

// hasEffect reports whether an instruction of a loop must run even if nothing uses its result.
func hasEffect(v *ir.Value) bool { return v.Type == ir.Void || v.Op == ir.Modify }

// HasLastingEffect reports whether an instruction of a loop changes something that outlasts its index.
func HasLastingEffect(v *ir.Value) bool {
	return v.Op == ir.Write || v.Op == ir.Modify || v.Op == ir.Reduce
}

// findGuards moves to the header each branch by which every index would return before it has had any effect or made any check.
// A tree of sums has one, in "if t.Rank() < n", and so does not go through the threads that are idle.
func (l *lowering) findGuards() {
	for b := l.kernel.Blocks[0]; !l.hasNeeds[b] && !slices.ContainsFunc(b.Body(), hasEffect); {
		branch := b.Terminator()
		if branch.Op != ir.Branch || !l.InHeader[branch.Args[0]] {
			return
		}
		guard, goesOn := branch.Args[0], branch.Targets[0]
		switch {
		case onlyReturns(goesOn):
			guard, goesOn = l.op(ir.Not, ir.Bool, guard), branch.Targets[1]
		case !onlyReturns(branch.Targets[1]):
			return
		}
		l.Guards = append(l.Guards, guard)
		*branch = ir.Value{Op: ir.Jump, Targets: []*ir.Block{goesOn}}
		b = goesOn
	}
}

func onlyReturns(b *ir.Block) bool { return b.Instrs[0].Op == ir.Return }

// finish puts the header in the first block, drops what nothing needs, and finds the regions.
func (l *lowering) finish() {
	k := l.kernel
	entry := k.Blocks[0]
	entry.Instrs = slices.Concat(l.Header, []*ir.Value{l.index}, entry.Instrs)
	k.Order()

	isNeeded := l.findNeeded()
	isNeedless := func(v *ir.Value) bool { return !isNeeded[v] }
	for _, b := range k.Blocks {
		if jump := b.Terminator(); jump.Op == ir.Jump {
			var args []*ir.Value
			for i, phi := range jump.Targets[0].Params {
				if isNeeded[phi] {
					args = append(args, jump.Args[i])
				}
			}
			jump.Args = args
		}
	}
	for _, b := range k.Blocks {
		b.Params = slices.DeleteFunc(b.Params, isNeedless)
		b.Instrs = slices.DeleteFunc(b.Instrs, isNeedless)
	}
	l.Header = slices.DeleteFunc(l.Header, isNeedless)
	k.Number()

	follows := afterEffects(k, HasLastingEffect)
	l.FailsLate = slices.ContainsFunc(k.ChecksAndPanics(), func(check *ir.Value) bool { return follows[check] })
	l.Tree = region.Of(k)
}

// findNeeded returns the values that effects depend on, and chooses the limits that those rely on.
func (l *lowering) findNeeded() map[*ir.Value]bool {
	isNeeded := map[*ir.Value]bool{}
	incoming := l.kernel.Incoming()
	var need func(values ...*ir.Value)
	need = func(values ...*ir.Value) {
		for _, v := range values {
			if isNeeded[v] {
				continue
			}
			isNeeded[v] = true
			need(incoming[v]...)
			if v.Op != ir.Jump {
				need(v.Args...)
			}
		}
	}
	need(l.Guards...)
	need(l.Needs...)
	for v := range l.kernel.Instrs() {
		if hasEffect(v) {
			need(v)
		}
		if v.Op == ir.Reduce {
			need(l.Totals[v.Param])
		}
	}
	// A limit may rely on an earlier one, and never on a later.
	for _, p := range slices.Backward(l.pending) {
		if isNeeded[p.value] && !slices.ContainsFunc(l.Limits, p.equals) {
			need(p.Args...)
			l.Limits = append(l.Limits, p.Limit)
		}
	}
	slices.Reverse(l.Limits)
	return isNeeded
}

// IsCheapCall reports whether a Call is of a function of math/bits, which is a few instructions.
func IsCheapCall(v *ir.Value) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(v.Text, prefix) }
	return slices.ContainsFunc([]string{"Add", "Sub", "Mul", "Div", "Len", "LeadingZeros", "TrailingZeros", "OnesCount", "Reverse", "RotateLeft"}, hasPrefix)
}

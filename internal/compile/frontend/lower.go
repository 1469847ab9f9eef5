package frontend

// This file walks a function's control flow and inlines the functions that it
// calls. φ-nodes and results become cells, which the IR builder turns back
// into SSA form.
//
// A cell in a loop may learn of a place after code that reads it was lowered.
// The whole function is then lowered again, with the same frames and cells.

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

const (
	// These bound a kernel after inlining, which can grow exponentially. At either,
	// compiling takes seconds.
	maxCalls  = 10_000
	maxInstrs = 1_000_000

	// maxReentries is how often a function may be within itself, as a generic
	// iterator is in nested loops, before that counts as recursion.
	maxReentries = 12
)

// A lowering is the translation of one kernel or pure function.
type lowering struct {
	*ir.Builder
	inlined int // calls, in this attempt
	program *program
	options

	places     []*place
	functions  map[*ssa.Function]*place
	schedules  map[*ssa.Function]schedule
	writes     map[*ssa.Function]bool // whether each may change memory that its caller can read
	products   map[*ir.Value]bool     // those that may be fused
	adds       []*sharedAdd           // in this attempt
	probing    bool                   // this attempt marks the adds; see [lowering.checkAdds]
	incomplete bool                   // a cell has gained a target since it was read
	clock      int                    // counts blocks as they are lowered
	began      int                    // the clock at the start of this attempt
}

type options struct {
	threaded bool
	fma      bool // fuse multiplications and additions
	library  bool // the function is part of the IR's library, so cannot call that
}

// A frame is one inlined call.
type frame struct {
	*lowering
	caller *frame
	fn     *ssa.Function
	pos    token.Pos // of the instruction being lowered

	// These last through all attempts.
	callees   map[callSite]*frame
	variables map[ssa.Value]*place
	phis      map[*ssa.Phi]*cell
	renewed   map[*ssa.Phi]bool
	result    *cell

	values   map[ssa.Value]value
	borrowed map[ssa.Value]bool // variables that stand for memory which has their value already
	blocks   map[*ssa.BasicBlock]*ir.Block
	entered  map[*ssa.BasicBlock]int // by the clock
	exit     *ir.Block
}

type callSite struct {
	call *ssa.CallCommon
	fn   *ssa.Function
}

func (l *lowering) newFrame(caller *frame, fn *ssa.Function) *frame {
	return &frame{
		lowering: l, caller: caller, fn: fn, pos: fn.Pos(),
		callees: map[callSite]*frame{}, variables: map[ssa.Value]*place{}, phis: map[*ssa.Phi]*cell{}, renewed: map[*ssa.Phi]bool{},
	}
}

// lower translates fn. It calls prepare once to declare the parameters, and the
// function that this returns to get the arguments of each attempt.
func (p *program) lower(fn *ssa.Function, head ir.Kernel, opts options, prepare func(*frame) func() []value) (k *ir.Kernel, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Diagnostic:
			k, err = nil, r
		default:
			panic(r)
		}
	}()
	l := &lowering{
		Builder: ir.NewBuilder(&head), program: p, options: opts,
		functions: map[*ssa.Function]*place{}, schedules: map[*ssa.Function]schedule{}, writes: map[*ssa.Function]bool{},
	}
	top := l.newFrame(nil, fn)
	if fn.Blocks == nil {
		top.requireUsable(fn)
		top.refuse("%s needs a body in Go", fn.Name())
	}
	arguments := prepare(top)
	attempt := func() {
		head.Params = l.Params()
		l.Builder, l.incomplete, l.products, l.adds = ir.NewBuilder(&head), false, map[*ir.Value]bool{}, nil
		l.clock++
		l.began, l.inlined, top.pos = l.clock, 0, fn.Pos()
		top.locate()
		l.Op(ir.Return, ir.Void, top.run(nil, arguments()).words()...)
	}
	for l.incomplete = true; l.incomplete; {
		attempt()
	}
	if len(l.adds) > 0 && (head.Rank > 0 || head.Threaded) {
		l.checkAdds(attempt)
	}
	k, err = passes.Tidy(l.Finish())
	if err != nil {
		return nil, diagnose(p.fset, fn.Pos(), "%v", err)
	}
	return k, nil
}

// inline lowers a call of fn and returns its result.
func (f *frame) inline(site callSite, captured, args []value) value {
	var entries []*frame
	for active := f; active != nil; active = active.caller {
		if active.fn == site.fn {
			entries = append(entries, active)
		}
	}
	if n := len(entries); n > maxReentries {
		entries[n-2].caller.refuse("recursion is not supported in kernels; write %s as a loop", site.fn.Name())
	}
	f.inlined++
	if f.inlined > maxCalls {
		f.outermost().refuse("the kernel has more than %d calls to inline; split it, or use a loop", maxCalls)
	}
	if f.callees[site] == nil {
		f.callees[site] = f.newFrame(f, site.fn)
	}
	defer f.locate()
	return f.callees[site].run(captured, args)
}

// run lowers the frame's function, and leaves the builder where it returns.
func (f *frame) run(captured, args []value) value {
	f.values, f.borrowed = map[ssa.Value]value{}, map[ssa.Value]bool{}
	f.blocks, f.entered = map[*ssa.BasicBlock]*ir.Block{}, map[*ssa.BasicBlock]int{}
	for i, v := range f.fn.FreeVars {
		f.define(v, captured[i])
	}
	for i, v := range f.fn.Params {
		f.define(v, args[i])
	}
	if f.result == nil {
		f.result = f.newCell(f.fn.Signature.Results())
	}
	order := reversePostorder(f.fn)
	for _, b := range order {
		f.requireCallees(b)
		f.blocks[b] = f.NewBlock()
	}
	f.exit = f.NewBlock()
	f.Jump(f.blocks[order[0]])
	for _, b := range order {
		f.clock++
		f.entered[b] = f.clock
		f.Enter(f.blocks[b])
		for _, instr := range f.scheduleOf(f.fn)[b] {
			if instr.Pos().IsValid() {
				f.pos = instr.Pos()
				f.locate()
			}
			f.instr(instr)
			f.checkSize()
		}
	}
	f.Enter(f.exit)
	results := f.read(f.result)
	if len(results.parts) == 1 {
		return results.parts[0]
	}
	return results
}

// checkSize refuses a kernel that has grown too large. Whatever can turn one
// operation into many instructions calls it as it goes.
func (f *frame) checkSize() {
	if f.Size() > maxInstrs {
		f.outermost().refuse("the kernel has more than %d instructions once its calls are inlined; split it, or use a loop", maxInstrs)
	}
}

func (f *frame) outermost() *frame {
	for f.caller != nil {
		f = f.caller
	}
	return f
}

func reversePostorder(fn *ssa.Function) (order []*ssa.BasicBlock) {
	seen := make([]bool, len(fn.Blocks))
	var visit func(*ssa.BasicBlock)
	visit = func(b *ssa.BasicBlock) {
		if seen[b.Index] {
			return
		}
		seen[b.Index] = true
		for _, succ := range slices.Backward(b.Succs) {
			visit(succ)
		}
		order = append(order, b)
	}
	visit(fn.Blocks[0])
	slices.Reverse(order)
	return order
}

func (f *frame) instr(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Jump:
		f.edge(instr.Block(), 0)
	case *ssa.If:
		then, otherwise := f.Branch(f.word(instr.Cond))
		for i, b := range []*ir.Block{then, otherwise} {
			f.Enter(b)
			f.edge(instr.Block(), i)
		}
	case *ssa.Return:
		f.assign(f.result, value{parts: f.operands(instr.Results)})
		f.Jump(f.exit)
	case *ssa.Panic:
		f.Emit(ir.Value{Op: ir.Panic, Text: f.panicMessage(instr)})
	case *ssa.Store:
		if !f.borrowed[instr.Addr] {
			f.store(f.nonNil(f.value(instr.Addr).ref), elemOf(instr.Addr.Type()), f.value(instr.Val))
		}
	case *ssa.RunDefers: // a defer statement is refused where it stands
	case ssa.Value:
		f.define(instr, f.expr(instr))
	default:
		f.unsupported(instr)
	}
}

func phisOf(b *ssa.BasicBlock) (phis []*ssa.Phi) {
	for _, instr := range b.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok {
			phis = append(phis, phi)
		}
	}
	return phis
}

// edge leaves a block for one of its successors.
func (f *frame) edge(from *ssa.BasicBlock, succ int) {
	to, pos := from.Succs[succ], f.pos
	pred := slices.Index(to.Preds, from)
	for _, phi := range phisOf(to) {
		if phi.Pos().IsValid() {
			f.pos = phi.Pos()
		}
		if f.phis[phi] == nil {
			f.phis[phi] = f.newCell(phi.Type())
		}
		f.assign(f.phis[phi], f.value(phi.Edges[pred]))
	}
	f.pos = pos
	if f.entered[to] > 0 {
		f.checkBackEdge(to)
	}
	f.Jump(f.blocks[to])
}

func (f *frame) operands(list []ssa.Value) (values []value) {
	for _, v := range list {
		values = append(values, f.value(v))
	}
	return values
}

func (f *frame) check(op ir.Op, text string, args ...*ir.Value) {
	f.Emit(ir.Value{Op: op, Args: args, Text: text})
}

// locate gives the coming instructions the current line. As on the CPU, the code
// of wrappers and of some packages counts as its caller's.
func (f *frame) locate() {
	for f.caller != nil && (f.fn.Syntax() == nil || slices.Contains(ir.Unlocated, packageOf(declared(f.fn)))) {
		f = f.caller
	}
	f.At = f.program.position(f.pos)
}

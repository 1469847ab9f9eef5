package region

import (
	"cmp"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Builder writes a kernel region by region. Each method that opens a region takes
// functions that write its bodies, and calls them once, at once:
//
//	sum := ir.NewVar(ir.I64)
//	b.For(zero, n, one, func(i *ir.Value, loop *Label) {
//		b.BreakIf(b.Op(ir.Lt, ir.Bool, most, b.Get(sum)), loop)
//		b.Set(sum, b.Op(ir.Add, ir.I64, b.Get(sum), i))
//	})
//	b.Return(b.Get(sum))
//
// A value may be used wherever its definition dominates, even outside its region.
// Code that control cannot reach, as after a Break, is legal and is dropped.
type Builder struct {
	// At is given to instructions that have no position.
	At ir.Pos

	blocks *ir.Builder
	// reachable says whether control can get to where the next instruction is written.
	reachable bool
}

// A Label names a scope or a loop while its body is written.
type Label struct {
	end      *target // where a Break goes
	nextPass *target // where a Continue goes; nil in a scope
}

// A target is a block that jumps may lead to.
type target struct {
	block   *ir.Block
	reached bool // a jump that control can get to leads there
}

// NewBuilder starts a kernel that has the name, rank, parameters and other properties of signature.
func NewBuilder(signature *ir.Kernel) *Builder {
	return &Builder{blocks: ir.NewBuilder(signature), reachable: true}
}

// Declare adds a parameter to the kernel and returns its index.
func (b *Builder) Declare(p ir.Param) int { return b.blocks.Declare(p) }

// Emit writes an instruction, which must not be a jump or a branch.
func (b *Builder) Emit(v ir.Value) *ir.Value {
	if len(v.Targets) > 0 {
		panic("region: Emit of a " + v.Op.String())
	}
	return b.emit(v)
}

// emit writes any instruction. What is written after a terminator cannot be reached.
func (b *Builder) emit(v ir.Value) *ir.Value {
	v.Pos = cmp.Or(v.Pos, b.At)
	written := b.blocks.Emit(v)
	if v.Op.IsTerminator() {
		b.enter(b.newTarget())
	}
	return written
}

// Op writes an instruction that has only arguments.
func (b *Builder) Op(op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value {
	return b.Emit(ir.Value{Op: op, Type: t, Args: args})
}

// Const writes a constant.
func (b *Builder) Const(t ir.Type, bits uint64) *ir.Value {
	return b.Emit(ir.Value{Op: ir.Const, Type: t, Imm: t.Canon(bits)})
}

// Get returns the current value of a variable, which is zero until it is set.
func (b *Builder) Get(x *ir.Var) *ir.Value { return b.blocks.Get(x) }

// Set assigns to a variable.
func (b *Builder) Set(x *ir.Var, v *ir.Value) { b.blocks.Set(x, v) }

// If writes a body that runs if cond is true.
func (b *Builder) If(cond *ir.Value, then func()) { b.IfElse(cond, then, func() {}) }

// IfElse writes two bodies, of which then runs if cond is true. In the graph it is the branch's first target.
func (b *Builder) IfElse(cond *ir.Value, then, otherwise func()) {
	first, second := b.branch(ir.Value{Op: ir.Branch, Args: []*ir.Value{cond}})
	end := b.newTarget()
	b.enter(first)
	then()
	b.jump(end)
	b.enter(second)
	otherwise()
	b.jump(end)
	b.enter(end)
}

// Scope writes a body that runs once. A Break to its label goes on after it.
func (b *Builder) Scope(body func(end *Label)) {
	label := &Label{end: b.newTarget()}
	body(label)
	b.jump(label.end)
	b.enter(label.end)
}

// Loop writes a body that repeats until something leaves it. In the graph, the body's
// first instruction is the first of the loop's header.
func (b *Builder) Loop(body func(loop *Label)) {
	label := &Label{end: b.newTarget(), nextPass: b.newTarget()}
	b.jump(label.nextPass)
	b.enter(label.nextPass)
	body(label)
	b.jump(label.nextPass)
	b.enter(label.end)
}

// For writes Go's loop "for i := start; i < limit; i += step", over integers of one type.
// A Continue goes on with the addition. The tree has a For if the step is a positive
// constant, and otherwise a Loop.
func (b *Builder) For(start, limit, step *ir.Value, body func(i *ir.Value, loop *Label)) {
	counter := ir.NewVar(start.Type)
	b.Set(counter, start)
	b.Loop(func(loop *Label) {
		i := b.Get(counter)
		b.IfElse(b.Op(ir.Lt, ir.Bool, i, limit), func() {}, func() { b.Break(loop) })
		label := &Label{end: loop.end, nextPass: b.newTarget()}
		body(i, label)
		b.jump(label.nextPass)
		b.enter(label.nextPass)
		b.Set(counter, b.Op(ir.Add, i.Type, i, step))
	})
}

// Break leaves a scope or loop, and any regions within it that are open.
func (b *Builder) Break(label *Label) { b.jump(label.end) }

// BreakIf does a Break if cond is true.
func (b *Builder) BreakIf(cond *ir.Value, label *Label) {
	b.If(cond, func() { b.Break(label) })
}

// Continue starts the next pass of a loop.
func (b *Builder) Continue(loop *Label) {
	if loop.nextPass == nil {
		panic("region: Continue of a scope")
	}
	b.jump(loop.nextPass)
}

// Return ends the kernel, or gives the results of a function.
func (b *Builder) Return(args ...*ir.Value) { b.Op(ir.Return, ir.Void, args...) }

// Finish returns the tree. If control can get to the end of what was written, the kernel returns there.
//
// The tree has the same form as any that Of gives: a scope that nothing breaks out of is gone, for
// example, and the code on the way out of a loop may follow the loop. It is neither simplified nor verified.
func (b *Builder) Finish() *Tree { return Of(b.FinishGraph()) }

// FinishGraph is Finish for a caller that wants only the graph of blocks.
func (b *Builder) FinishGraph() *ir.Kernel {
	b.Return()
	return b.blocks.Finish()
}

func (b *Builder) newTarget() *target { return &target{block: b.blocks.NewBlock()} }

// enter goes on writing in a block.
func (b *Builder) enter(t *target) {
	b.blocks.Enter(t.block)
	b.reachable = t.reached
}

// jump ends the current block with a jump.
func (b *Builder) jump(to *target, args ...*ir.Value) {
	to.reached = to.reached || b.reachable
	b.emit(ir.Value{Op: ir.Jump, Args: args, Targets: []*ir.Block{to.block}})
}

// branch ends the current block with a branch, which it gives two new blocks as targets.
func (b *Builder) branch(v ir.Value) (first, second *target) {
	first, second = b.newTarget(), b.newTarget()
	first.reached, second.reached = b.reachable, b.reachable
	v.Targets = []*ir.Block{first.block, second.block}
	b.emit(v)
	return first, second
}

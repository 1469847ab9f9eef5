package ir

import (
	"cmp"
	"slices"
)

// A Builder writes a kernel block by block. It offers mutable variables, so that its user need
// not place block parameters; see [Var]. This writes |x|:
//
//	result := NewVar(F32)
//	end := b.NewBlock()
//	negative, positive := b.Branch(b.Op(Lt, Bool, x, b.Const(F32, 0)))
//	b.Enter(negative)
//	b.Set(result, b.Op(Neg, F32, x))
//	b.Jump(end)
//	b.Enter(positive)
//	b.Set(result, x)
//	b.Jump(end)
//	b.Enter(end)
//	b.Op(Return, Void, b.Get(result))
type Builder struct {
	// At is the position that instructions get if they have none.
	At Pos

	kernel *Kernel
	block  *Block // the block that receives instructions
	size   int    // the number of instructions so far

	latest     map[varInBlock]*Value // the value of a variable after what a block holds so far
	unresolved []placeholder         // the values that stand for variables at the start of blocks
}

// NewBuilder starts a kernel that is like another in all but its blocks, and enters its entry block.
func NewBuilder(like *Kernel) *Builder {
	k := *like
	k.Params = slices.Clone(k.Params)
	k.Blocks = nil
	b := &Builder{kernel: &k, latest: map[varInBlock]*Value{}}
	b.Enter(b.NewBlock())
	return b
}

// Params returns the parameters so far.
func (b *Builder) Params() []Param { return b.kernel.Params }

// Declare adds a parameter and returns its index.
func (b *Builder) Declare(p Param) int {
	b.kernel.Params = append(b.kernel.Params, p)
	return len(b.kernel.Params) - 1
}

// Size returns the number of instructions so far.
func (b *Builder) Size() int { return b.size }

// NewBlock returns an empty block. If it is reachable it needs a terminator.
func (b *Builder) NewBlock() *Block {
	block := new(Block)
	b.kernel.Blocks = append(b.kernel.Blocks, block)
	return block
}

// Enter makes block the one that receives instructions.
func (b *Builder) Enter(block *Block) { b.block = block }

// Emit appends an instruction.
func (b *Builder) Emit(v Value) *Value {
	b.size++
	v.Pos = cmp.Or(v.Pos, b.At)
	b.block.Instrs = append(b.block.Instrs, &v)
	return &v
}

// Op appends an instruction that has only arguments.
func (b *Builder) Op(op Op, t Type, args ...*Value) *Value {
	return b.Emit(Value{Op: op, Type: t, Args: args})
}

// Const appends a constant.
func (b *Builder) Const(t Type, bits uint64) *Value {
	return b.Emit(Value{Op: Const, Type: t, Imm: t.Canon(bits)})
}

// Jump ends the block.
func (b *Builder) Jump(to *Block) { b.Emit(Value{Op: Jump, Targets: []*Block{to}}) }

// Branch ends the block and returns two new ones for the two outcomes, which
// nothing else may jump to.
func (b *Builder) Branch(cond *Value) (then, otherwise *Block) {
	then = b.NewBlock()
	otherwise = b.NewBlock()
	b.Emit(Value{Op: Branch, Args: []*Value{cond}, Targets: []*Block{then, otherwise}})
	return then, otherwise
}

// If writes code that runs only if cond holds, and leaves the builder where the two paths meet.
func (b *Builder) If(cond *Value, body func()) {
	then, otherwise := b.Branch(cond)
	end := b.NewBlock()
	b.Enter(then)
	body()
	b.Jump(end)
	b.Enter(otherwise)
	b.Jump(end)
	b.Enter(end)
}

// Repeat writes a loop that runs body for each I64 i from 0 up to n, and leaves the builder after it.
func (b *Builder) Repeat(n *Value, body func(i *Value)) {
	counter := NewVar(I64)
	head := b.NewBlock()
	b.Set(counter, b.Const(I64, 0))
	b.Jump(head)

	b.Enter(head)
	i := b.Get(counter)
	pass, end := b.Branch(b.Op(Lt, Bool, i, n))

	b.Enter(pass)
	body(i)
	b.Set(counter, b.Op(Add, I64, i, b.Const(I64, 1)))
	b.Jump(head)

	b.Enter(end)
}

// Finish drops unreachable blocks, turns the variables into block parameters, and returns
// the kernel, ordered and numbered. It neither simplifies nor verifies; passes.Tidy does both.
func (b *Builder) Finish() *Kernel {
	b.kernel.Order()
	b.resolveVariables()
	b.kernel.Number()
	return b.kernel
}

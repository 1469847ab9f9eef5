package ir

import (
	"cmp"
	"slices"
)

// A Builder writes a kernel block by block. It offers mutable variables and
// turns them into block parameters when it finishes, after Braun et al.,
// "Simple and Efficient Construction of Static Single Assignment Form".
type Builder struct {
	At Pos // given to instructions that have none

	kernel *Kernel
	block  *Block
	size   int
	latest map[slot]*Value // a variable's value at the end of a block
	reads  []read          // of variables that their block had not set
}

// A Var is a mutable variable. It is zero until set.
type Var struct{ typ Type }

// NewVar returns a variable of type t.
func NewVar(t Type) *Var { return &Var{t} }

// Type returns the type of the variable's values.
func (x *Var) Type() Type { return x.typ }

type slot struct {
	block    *Block
	variable *Var
}

type read struct {
	slot
	phi *Value
}

// NewBuilder starts a kernel that has the signature of like, positioned in its entry block.
func NewBuilder(like *Kernel) *Builder {
	k := *like
	k.Params, k.Blocks = slices.Clone(k.Params), nil
	b := &Builder{kernel: &k, latest: map[slot]*Value{}}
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
	then, otherwise = b.NewBlock(), b.NewBlock()
	b.Emit(Value{Op: Branch, Args: []*Value{cond}, Targets: []*Block{then, otherwise}})
	return then, otherwise
}

// Set assigns to a variable.
func (b *Builder) Set(x *Var, v *Value) { b.latest[slot{b.block, x}] = v }

// Get returns the current value of a variable.
func (b *Builder) Get(x *Var) *Value { return b.get(slot{b.block, x}) }

func (b *Builder) get(s slot) *Value {
	if b.latest[s] == nil {
		b.latest[s] = &Value{Op: Phi, Type: s.variable.typ}
		b.reads = append(b.reads, read{s, b.latest[s]})
	}
	return b.latest[s]
}

// Finish turns the variables into block parameters, drops unreachable blocks, and returns
// the kernel, ordered and numbered. It neither simplifies nor verifies.
func (b *Builder) Finish() *Kernel {
	k := b.kernel
	k.Order()
	preds := k.Predecessors()
	replace := Substitution{}
	for i := 0; i < len(b.reads); i++ { // resolving a read can add more
		r := b.reads[i]
		block := r.block
		switch {
		case block.ID >= len(k.Blocks) || k.Blocks[block.ID] != block: // unreachable
		case block.ID == 0:
			r.phi.Op = Const
			block.Instrs = append([]*Value{r.phi}, block.Instrs...)
		case len(preds[block.ID]) == 1:
			replace[r.phi] = b.get(slot{preds[block.ID][0], r.variable})
		default:
			block.Params = append(block.Params, r.phi)
			for _, p := range preds[block.ID] {
				jump := p.Terminator()
				jump.Args = append(jump.Args, b.get(slot{p, r.variable}))
			}
		}
	}
	replace.Apply(k)
	k.Number()
	return k
}

package ir

// This file turns a builder's variables into SSA form, after Braun et al.,
// "Simple and Efficient Construction of Static Single Assignment Form".
//
// Within a block, Get returns what was last Set. If nothing was, the value comes from the block's
// predecessors, which may not all be written yet. So Get returns a placeholder, and Finish
// resolves each of those once the graph is whole. That makes more block parameters than are
// needed, and leaves it to a pass to remove those that can have only one value.

import "slices"

// A Var is a mutable variable of a Builder. It is zero until it is set.
type Var struct{ typ Type }

// NewVar returns a variable of type t.
func NewVar(t Type) *Var { return &Var{t} }

// Type returns the type of the variable's values.
func (x *Var) Type() Type { return x.typ }

// A varInBlock is a variable as one block sees it.
type varInBlock struct {
	block    *Block
	variable *Var
}

// A placeholder stands for the value that a variable has at the start of a block.
type placeholder struct {
	varInBlock
	value *Value // a Phi that is in no block yet
}

// Set assigns to a variable.
func (b *Builder) Set(x *Var, v *Value) { b.latest[varInBlock{b.block, x}] = v }

// Get returns the current value of a variable.
func (b *Builder) Get(x *Var) *Value { return b.valueAtEnd(b.block, x) }

// valueAtEnd returns the value of a variable after the instructions that a block holds so far.
func (b *Builder) valueAtEnd(block *Block, x *Var) *Value {
	key := varInBlock{block, x}
	v := b.latest[key]
	if v == nil {
		v = &Value{Op: Phi, Type: x.typ}
		b.latest[key] = v
		b.unresolved = append(b.unresolved, placeholder{key, v})
	}
	return v
}

// resolveVariables makes each placeholder a zero, the value from its block's
// only predecessor, or a block parameter. The kernel must be ordered.
func (b *Builder) resolveVariables() {
	k := b.kernel
	isReachable := func(block *Block) bool { return block.ID < len(k.Blocks) && k.Blocks[block.ID] == block }
	allPreds := k.Predecessors()
	replacements := Substitution{}

	// Asking a predecessor for its value can add another placeholder.
	for len(b.unresolved) > 0 {
		p := b.unresolved[0]
		b.unresolved = b.unresolved[1:]
		if !isReachable(p.block) {
			continue
		}
		preds := allPreds[p.block.ID]
		switch {
		case p.block == k.Blocks[0]:
			p.value.Op = Const
			p.block.Instrs = slices.Insert(p.block.Instrs, 0, p.value)
		case len(preds) == 1:
			replacements[p.value] = b.valueAtEnd(preds[0], p.variable)
		default:
			p.block.Params = append(p.block.Params, p.value)
			for _, pred := range preds {
				jump := pred.Terminator()
				jump.Args = append(jump.Args, b.valueAtEnd(pred, p.variable))
			}
		}
	}
	replacements.Apply(k)
}

package passes

import "github.com/braid-gpu/braid/internal/compile/ir"

// A copier writes a kernel, its source, again through a builder, and lets a pass replace
// instructions on the way. This copies k without its prints:
//
//	c := newCopier(ir.NewBuilder(k), k)
//	c.replace = func(original *ir.Value, v ir.Value) *ir.Value {
//		if v.Op == ir.Print {
//			return nil
//		}
//		return c.Emit(v)
//	}
//	c.copyBlocks()
//	return c.Finish()
//
// The source's block parameters become variables of the builder. So a pass may add blocks or
// repeat them, and leave it to the builder to restore SSA form. The copy has a block on each
// edge of a branch, and so wants Prune or Simplify.
type copier struct {
	*ir.Builder

	// replace writes what takes the place of an instruction, which may span several blocks, and
	// returns its result. It gets the original, and a copy v whose arguments are those of the
	// new kernel. It sees every instruction but jumps and branches, each after those that it
	// uses. By default it emits v.
	replace func(original *ir.Value, v ir.Value) *ir.Value

	// ignoresPositions gives the copies the builder's position, in place of their originals'.
	ignoresPositions bool

	source *ir.Kernel
	copies []*ir.Value // the result that stands for each value of the source, by ID
	vars   []*ir.Var   // the variable that holds each value of the source, by ID; nil for most
}

// newCopier returns a copier that writes source to b.
func newCopier(b *ir.Builder, source *ir.Kernel) *copier {
	c := &copier{
		Builder: b,
		source:  source,
		copies:  make([]*ir.Value, source.Values),
		vars:    make([]*ir.Var, source.Values),
	}
	c.replace = func(_ *ir.Value, v ir.Value) *ir.Value { return c.Emit(v) }
	for _, block := range source.Blocks {
		for _, phi := range block.Params {
			c.holdInVariable(phi, phi.Type)
		}
	}
	return c
}

// holdInVariable keeps a value of the source in a variable of type t. An instruction needs one if it
// is copied more than once. A block parameter may have another type, and is then converted to and fro.
func (c *copier) holdInVariable(v *ir.Value, t ir.Type) { c.vars[v.ID] = ir.NewVar(t) }

// copyBlocks ends the builder's current block with a jump to a copy of the source.
func (c *copier) copyBlocks() {
	blocks := c.newBlocks()
	copyOf := func(b *ir.Block) *ir.Block { return blocks[b.ID] }
	c.Jump(blocks[0])
	for _, b := range c.source.Blocks {
		c.Enter(copyOf(b))
		c.copyBlock(b, copyOf)
	}
}

// newBlocks returns an empty block for each of the source's, by ID.
func (c *copier) newBlocks() []*ir.Block {
	blocks := make([]*ir.Block, len(c.source.Blocks))
	for id := range blocks {
		blocks[id] = c.NewBlock()
	}
	return blocks
}

// copyBlock copies the instructions of b to the current block. Where b
// goes to some target, the copy goes to the block that destination gives for it.
func (c *copier) copyBlock(b *ir.Block, destination func(target *ir.Block) *ir.Block) {
	c.copyInstrs(b.Instrs, destination)
}

// copyInstrs is copyBlock for some of a block's instructions. Only a jump or a branch needs a destination.
func (c *copier) copyInstrs(instrs []*ir.Value, destination func(target *ir.Block) *ir.Block) {
	for _, original := range instrs {
		v := *original
		if c.ignoresPositions {
			v.Pos = c.At
		}
		c.At = v.Pos
		v.Args = c.copiesOf(original.Args)

		switch v.Op {
		case ir.Jump:
			c.setParams(v.Targets[0], v.Args)
			c.Jump(destination(v.Targets[0]))
		case ir.Branch:
			then, otherwise := c.Branch(v.Args[0])
			c.Enter(then)
			c.Jump(destination(v.Targets[0]))
			c.Enter(otherwise)
			c.Jump(destination(v.Targets[1]))
		default:
			c.define(original, c.replace(original, v))
		}
	}
}

// copiesOf returns what stands for some values of the source in the current block.
func (c *copier) copiesOf(originals []*ir.Value) []*ir.Value {
	copies := make([]*ir.Value, len(originals))
	for i, v := range originals {
		if variable := c.vars[v.ID]; variable != nil {
			copies[i] = c.convert(v.Type, c.Get(variable))
		} else {
			copies[i] = c.copies[v.ID]
		}
	}
	return copies
}

// define makes result stand for an instruction of the source.
func (c *copier) define(original, result *ir.Value) {
	c.copies[original.ID] = result
	if variable := c.vars[original.ID]; variable != nil {
		c.Set(variable, result)
	}
}

// setParams assigns to the variables that hold the parameters of a block of the source.
func (c *copier) setParams(b *ir.Block, args []*ir.Value) {
	for i, phi := range b.Params {
		variable := c.vars[phi.ID]
		c.Set(variable, c.convert(variable.Type(), args[i]))
	}
}

// convert returns v as a t.
func (c *copier) convert(t ir.Type, v *ir.Value) *ir.Value {
	if v.Type == t {
		return v
	}
	return c.Op(ir.Convert, t, v)
}

// withoutParams returns a simplified copy of k that lacks some parameters, and has the rest renumbered.
// The function replace is the copier's for each instruction that names one of those.
func withoutParams(k *ir.Kernel, isRemoved []bool, replace func(c *copier, original *ir.Value, v ir.Value) *ir.Value) *ir.Kernel {
	signature := *k
	signature.Params = nil
	c := newCopier(ir.NewBuilder(&signature), k)
	renumbered := make([]int, len(k.Params))
	for i, param := range k.Params {
		if !isRemoved[i] {
			renumbered[i] = c.Declare(param)
		}
	}
	c.replace = func(original *ir.Value, v ir.Value) *ir.Value {
		if !v.Op.HasParam() {
			return c.Emit(v)
		}
		if isRemoved[v.Param] {
			return replace(c, original, v)
		}
		v.Param = renumbered[v.Param]
		return c.Emit(v)
	}
	c.copyBlocks()
	result := c.Finish()
	simplifyInPlace(result)
	return result
}

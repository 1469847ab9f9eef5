package passes

import "github.com/braid-gpu/braid/internal/compile/ir"

// A Copier writes a kernel again through a Builder, which is how passes work.
// Block parameters become variables, and so can any other value, so a pass may
// repeat blocks and leave it to the builder to restore SSA form.
type Copier struct {
	*ir.Builder
	values []*ir.Value // by ID in the source
	vars   []*ir.Var   // for those that are variables instead

	// Instr writes one instruction that is not a jump or branch, whose arguments
	// are already copies, and returns what stands for it.
	Instr func(original *ir.Value, v ir.Value) *ir.Value
}

// NewCopier returns a Copier of k that writes to b.
func NewCopier(b *ir.Builder, k *ir.Kernel) *Copier {
	c := &Copier{Builder: b, values: make([]*ir.Value, k.Values), vars: make([]*ir.Var, k.Values)}
	c.Instr = func(_ *ir.Value, v ir.Value) *ir.Value { return c.Emit(v) }
	for _, block := range k.Blocks {
		for _, phi := range block.Params {
			c.vars[phi.ID] = ir.NewVar(phi.Type)
		}
	}
	return c
}

// newBlocks returns an empty block for each of k's.
func (c *Copier) newBlocks(k *ir.Kernel) []*ir.Block {
	blocks := make([]*ir.Block, len(k.Blocks))
	for i := range blocks {
		blocks[i] = c.NewBlock()
	}
	return blocks
}

// all returns the copy of k.
func (c *Copier) all(k *ir.Kernel) *ir.Kernel {
	c.CopyBlocks(k)
	return simplified(c.Finish())
}

// CopyBlocks ends the current block with a copy of every block of k.
func (c *Copier) CopyBlocks(k *ir.Kernel) {
	blocks := c.newBlocks(k)
	c.Jump(blocks[0])
	for _, b := range k.Blocks {
		c.Enter(blocks[b.ID])
		c.body(b, func(target *ir.Block) *ir.Block { return blocks[target.ID] })
	}
}

// body copies the instructions of b to the current block.
func (c *Copier) body(b *ir.Block, copyOf func(target *ir.Block) *ir.Block) {
	for _, v := range b.Instrs {
		w := *v
		w.Args, c.At = make([]*ir.Value, len(v.Args)), v.Pos
		for i, a := range v.Args {
			if x := c.vars[a.ID]; x != nil {
				w.Args[i] = c.convert(a.Type, c.Get(x))
			} else {
				w.Args[i] = c.values[a.ID]
			}
		}
		switch v.Op {
		case ir.Jump:
			for i, phi := range v.Targets[0].Params {
				c.Set(c.vars[phi.ID], c.convert(c.vars[phi.ID].Type(), w.Args[i]))
			}
			c.Jump(copyOf(v.Targets[0]))
		case ir.Branch:
			then, otherwise := c.Branch(w.Args[0])
			for i, edge := range []*ir.Block{then, otherwise} {
				c.Enter(edge)
				c.Jump(copyOf(v.Targets[i]))
			}
		default:
			if c.values[v.ID] = c.Instr(v, w); c.vars[v.ID] != nil {
				c.Set(c.vars[v.ID], c.values[v.ID])
			}
		}
	}
}

func (c *Copier) convert(t ir.Type, v *ir.Value) *ir.Value {
	if v.Type == t {
		return v
	}
	return c.Op(ir.Convert, t, v)
}

package ir

// A copier writes a kernel again through a Builder, which is how passes work.
// Block parameters become variables, and so can any other value, so a pass may
// repeat blocks and leave it to the builder to restore SSA form.
type copier struct {
	*Builder
	values []*Value // by ID in the source
	vars   []*Var   // for those that are variables instead

	// instr writes one instruction that is not a jump or branch, whose arguments
	// are already copies, and returns what stands for it.
	instr func(original *Value, v Value) *Value
}

func newCopier(k *Kernel) *copier { return NewBuilder(k).copier(k) }

func (b *Builder) copier(k *Kernel) *copier {
	c := &copier{Builder: b, values: make([]*Value, k.Values), vars: make([]*Var, k.Values)}
	c.instr = func(_ *Value, v Value) *Value { return c.Emit(v) }
	for _, block := range k.Blocks {
		for _, phi := range block.Params {
			c.vars[phi.ID] = NewVar(phi.Type)
		}
	}
	return c
}

// newBlocks returns an empty block for each of k's.
func (c *copier) newBlocks(k *Kernel) []*Block {
	blocks := make([]*Block, len(k.Blocks))
	for i := range blocks {
		blocks[i] = c.NewBlock()
	}
	return blocks
}

// all returns the copy of k.
func (c *copier) all(k *Kernel) *Kernel {
	c.blocks(k)
	return c.finish()
}

// blocks ends the current block with a copy of every block of k.
func (c *copier) blocks(k *Kernel) {
	blocks := c.newBlocks(k)
	c.Jump(blocks[0])
	for _, b := range k.Blocks {
		c.Enter(blocks[b.ID])
		c.body(b, func(target *Block) *Block { return blocks[target.ID] })
	}
}

// body copies the instructions of b to the current block.
func (c *copier) body(b *Block, copyOf func(target *Block) *Block) {
	for _, v := range b.Instrs {
		w := *v
		w.Args, c.At = make([]*Value, len(v.Args)), v.Pos
		for i, a := range v.Args {
			if x := c.vars[a.ID]; x != nil {
				w.Args[i] = c.convert(a.Type, c.Get(x))
			} else {
				w.Args[i] = c.values[a.ID]
			}
		}
		switch v.Op {
		case Jump:
			for i, phi := range v.Targets[0].Params {
				c.Set(c.vars[phi.ID], c.convert(c.vars[phi.ID].typ, w.Args[i]))
			}
			c.Jump(copyOf(v.Targets[0]))
		case Branch:
			then, otherwise := c.Branch(w.Args[0])
			for i, edge := range []*Block{then, otherwise} {
				c.Enter(edge)
				c.Jump(copyOf(v.Targets[i]))
			}
		default:
			if c.values[v.ID] = c.instr(v, w); c.vars[v.ID] != nil {
				c.Set(c.vars[v.ID], c.values[v.ID])
			}
		}
	}
}

func (b *Builder) convert(t Type, v *Value) *Value {
	if v.Type == t {
		return v
	}
	return b.Op(Convert, t, v)
}

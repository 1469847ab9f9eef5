package rows

// This file copies parts of a tree of regions into a new graph of blocks.

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// A treeCopier writes a kernel from some of a tree's nodes. The parameters of joins become variables of its builder.
type treeCopier struct {
	*ir.Builder
	// fromOutside returns what stands for a value whose instruction has not been copied.
	fromOutside func(c *treeCopier, v *ir.Value) *ir.Value
	// carries reports whether the new kernel has a parameter of a join.
	carries func(phi *ir.Value) bool

	copies map[*ir.Value]*ir.Value
	blocks map[*region.Join]*ir.Block
	vars   map[*ir.Value]*ir.Var
}

func newTreeCopier(signature *ir.Kernel, fromOutside func(*treeCopier, *ir.Value) *ir.Value) *treeCopier {
	return &treeCopier{
		Builder:     ir.NewBuilder(signature),
		fromOutside: fromOutside,
		carries:     func(*ir.Value) bool { return true },
		copies:      map[*ir.Value]*ir.Value{},
		blocks:      map[*region.Join]*ir.Block{},
		vars:        map[*ir.Value]*ir.Var{},
	}
}

func (c *treeCopier) copyOf(v *ir.Value) *ir.Value {
	if copied := c.copies[v]; copied != nil {
		return copied
	}
	return c.fromOutside(c, v)
}

// withCopiedArgs returns an instruction as it is to be written.
func (c *treeCopier) withCopiedArgs(v *ir.Value) ir.Value {
	copied := *v
	copied.Args = region.CopiesOf(v.Args, c.copyOf)
	return copied
}

func (c *treeCopier) copyInstr(v *ir.Value) { c.copies[v] = c.Emit(c.withCopiedArgs(v)) }

func (c *treeCopier) blockOf(join *region.Join) *ir.Block {
	if c.blocks[join] == nil {
		c.blocks[join] = c.NewBlock()
		for _, phi := range join.Params {
			c.vars[phi] = ir.NewVar(phi.Type)
		}
	}
	return c.blocks[join]
}

func (c *treeCopier) jump(to *region.Join, args []*ir.Value) {
	block := c.blockOf(to)
	for i, phi := range to.Params {
		if c.carries(phi) {
			c.Set(c.vars[phi], c.copyOf(args[i]))
		}
	}
	c.Jump(block)
}

// enter goes on writing after a join.
func (c *treeCopier) enter(join *region.Join) {
	c.Enter(c.blockOf(join))
	for _, phi := range join.Params {
		if c.carries(phi) {
			c.copies[phi] = c.Get(c.vars[phi])
		}
	}
}

// load and store access a parameter that is an aggregate without indices.

func (c *treeCopier) load(param int, t ir.Type, offset *ir.Value) *ir.Value {
	return c.Emit(ir.Value{Op: ir.Load, Type: t, Param: param, Args: []*ir.Value{offset}})
}

func (c *treeCopier) store(param int, offset, v *ir.Value) {
	c.Emit(ir.Value{Op: ir.Store, Param: param, Args: []*ir.Value{offset, v}})
}

package region

// This file copies a tree into a builder, which is also how a tree becomes a graph.

import "github.com/braid-gpu/braid/internal/compile/ir"

// Graph returns a new graph of blocks for the tree, in SSA form and not simplified. It has the
// blocks of t.Kernel and some empty ones, and each branch has its targets in the same order.
func (t *Tree) Graph() *ir.Kernel {
	b := NewBuilder(t.Kernel)
	b.Inline(t, b.Copy)
	return b.blocks.Finish()
}

// Copy writes an instruction again, with the copies of its arguments. It is the
// function to give Inline for the instructions that stay as they are.
func (b *Builder) Copy(v *ir.Value, copyOf func(*ir.Value) *ir.Value) *ir.Value {
	w := *v
	w.Args = CopiesOf(v.Args, copyOf)
	return b.Emit(w)
}

// CopiesOf returns the copy of each of some values.
func CopiesOf(values []*ir.Value, copyOf func(*ir.Value) *ir.Value) []*ir.Value {
	if len(values) == 0 {
		return nil
	}
	copies := make([]*ir.Value, len(values))
	for i, v := range values {
		copies[i] = copyOf(v)
	}
	return copies
}

// Inline copies the control flow of a tree, and calls replace for each instruction that is not a
// jump or a branch, after those that it uses, with b.At set to its position.
//
// Replace writes whatever stands for the instruction, and returns the result or nil. It may open
// regions, break to the caller's labels, and inline other trees. For a Return or Panic it must leave,
// by Break or Return for example, so control never gets to the code that is written after Inline.
// CopyOf gives the copy of any value that dominates the instruction, parameters of blocks included.
func (b *Builder) Inline(tree *Tree, replace func(v *ir.Value, copyOf func(*ir.Value) *ir.Value) *ir.Value) {
	in := &inliner{
		Builder: b,
		replace: replace,
		copies:  make([]copied, tree.Values),
		targets: map[*Join]*target{},
	}
	in.copyOf = in.lookUp
	at := b.At
	in.body(tree.Body)
	b.At = at
}

// An inliner writes one copy of a tree.
type inliner struct {
	*Builder
	replace func(v *ir.Value, copyOf func(*ir.Value) *ir.Value) *ir.Value
	copyOf  func(*ir.Value) *ir.Value // lookUp, bound once
	copies  []copied                  // by the ID of the original
	targets map[*Join]*target
}

// copied pairs a value of the tree with what stands for it.
type copied struct{ original, copy *ir.Value }

func (in *inliner) lookUp(v *ir.Value) *ir.Value {
	if v.ID >= len(in.copies) || in.copies[v.ID].original != v {
		panic("region: " + v.String() + " is used where its definition does not dominate")
	}
	return in.copies[v.ID].copy
}

func (in *inliner) body(body Body) {
	for i, node := range body {
		switch node := node.(type) {
		case *Code:
			in.code(node)
		case *Jump:
			in.jump(in.targetOf(node.To), CopiesOf(node.Args, in.copyOf)...)
		case *If:
			in.sides(node)
		case *Scope:
			in.body(node.Body)
		case *Loop:
			in.loop(node)
		case *For:
			in.loop(&node.Loop)
		}
		if end := body.ownEnd(i); end != nil {
			in.enter(in.targetOf(end))
		}
	}
}

func (in *inliner) code(code *Code) {
	for _, v := range code.Instrs {
		in.At = v.Pos
		in.copies[v.ID] = copied{original: v, copy: in.replace(v, in.copyOf)}
		if v.Op.IsTerminator() && in.reachable {
			panic("region: what replaces a " + v.Op.String() + " does not leave")
		}
	}
}

func (in *inliner) sides(r *If) {
	in.At = r.Branch.Pos
	branch := *r.Branch
	branch.Args = CopiesOf(branch.Args, in.copyOf)
	first, second := in.branch(branch)
	in.enter(first)
	in.body(r.Then)
	in.enter(second)
	in.body(r.Else)
}

func (in *inliner) loop(r *Loop) {
	// If a join gathers the ways into the loop, the header exists and is being written.
	if in.targets[r.Head] == nil {
		head := in.targetOf(r.Head)
		in.jump(head, CopiesOf(r.Init, in.copyOf)...)
		in.enter(head)
	}
	in.body(r.Body)
}

// targetOf returns the block for a join. It makes the block, and its parameters, when first asked.
func (in *inliner) targetOf(join *Join) *target {
	if join.entersLoop != nil {
		join = join.entersLoop
	}
	if known := in.targets[join]; known != nil {
		return known
	}
	t := in.newTarget()
	for _, param := range join.Params {
		phi := *param
		in.copies[param.ID] = copied{original: param, copy: &phi}
		t.block.Params = append(t.block.Params, &phi)
	}
	in.targets[join] = t
	return t
}

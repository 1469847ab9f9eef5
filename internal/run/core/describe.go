package core

// This file words arrays, grids and ops for printing.

import (
	"fmt"
	"reflect"

	"github.com/braid-gpu/braid/internal/plan"
)

// Describe gives the name and shape of an array, which may be nil, and the type of its elements.
func (a *Array) Describe(element reflect.Type) string {
	switch {
	case a == nil:
		return fmt.Sprintf("nil array of %v", element)
	case a.view == nil:
		return fmt.Sprintf("invalid array of %v (%v)", element, a.Err())
	}
	text := "array"
	if a.owner().closed.Load() {
		text = "closed array"
	}
	if name := a.view.Buffer.Name(); name != "" {
		text += fmt.Sprintf(" %q", name)
	}
	if a.view.Rank == 0 {
		return fmt.Sprintf("%s of one %v", text, element)
	}
	return fmt.Sprintf("%s of %s %v", text, a.view.Shape(), element)
}

// Describe gives the op's name and says what it does, without listing its parts.
func (op Op) Describe() string {
	if op.err != nil {
		return fmt.Sprintf("invalid op (%v)", op.err)
	}
	return plan.Describe(op.task, op.shown)
}

// ShownAs returns an op that does the same, but is described like the part of it that the user asked for.
func (op Op) ShownAs(part plan.Task) Op {
	op.shown = part
	return op
}

// Describe gives the numbers of blocks and threads.
func (g Grid) Describe() string {
	blocks, threads, err := g.Shape()
	if err != nil {
		return fmt.Sprintf("invalid grid (%v)", err)
	}
	return plan.DescribeGrid(blocks, threads)
}

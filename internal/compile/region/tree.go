// Package region gives a kernel its structured form: a tree of regions.
//
// The IR is a graph of blocks, which suits generated files and passes that look at
// one value at a time. Work that needs to know a kernel's loops and branches starts
// from the tree instead. [Of] derives the tree from a graph, a [Builder] writes one
// region by region, and [Tree.Graph] turns a tree into a graph again.
//
// The tree holds the kernel's own instructions, in SSA form. A value may be used
// wherever its definition dominates, even outside the region that defines it. What the
// graph passes to the parameters of a block, the tree passes to those of a [Join], so
// the values that a loop carries and those that a region gives are explicit:
//
//	b0:                         loop (v1 = v0) {
//	    jump b1 v0                  v2 = ...
//	b1(v1):                         if !v2 {
//	    v2 = ...                        break
//	    branch b2 b3 v2             }
//	b2:                             v3 = ...
//	    v3 = ...                    yield v3
//	    jump b1 v3              }
//	b3:                         return v1
//	    return v1
//
// A tree answers three questions about its kernel: how often a loop runs ([For]), how an
// integer depends on the indices and counters ([Tree.Form]), and what is the same in
// every thread ([Tree.Uniformity]).
package region

import (
	"iter"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Tree is the structured form of a kernel. Nothing modifies it once it is made.
type Tree struct {
	// Kernel is the reducible graph whose instructions the tree holds.
	Kernel *ir.Kernel
	Body   Body
	// Values is above the ID of every value in the tree. It can exceed Kernel.Values,
	// because the ways into a loop meet at a join that the graph has no block for.
	Values int

	// These are computed when they are first asked for.
	uniformityOnce sync.Once
	uniformity     *Uniformity
	formsOnce      sync.Once
	forms          []*Form // by value ID
}

// A Body is a list of nodes that run in order. Its last node, and only that, does not go on
// to a next one: it is a Jump, Code that ends in a Return or Panic, or a Region.
type Body []Node

// A Node is *Code, a *Jump or a Region.
type Node interface{ isNode() }

// A Region is a node that holds bodies: an *If, a *Scope, a *Loop or a *For.
type Region interface {
	Node
	// After returns the join at which control goes on when the region ends, or nil if
	// nothing in the region leads there. A region that is last in its body has no join of its
	// own: it ends where that body does, and shares the join that a Yield there would lead to.
	After() *Join
	// Bodies returns the bodies that the region holds.
	Bodies() []Body
}

// A Join is a place that jumps lead to: the end of a region, or the start of a loop's pass.
type Join struct {
	// Params take the arguments of the jump that arrives. They have the operation ir.Phi.
	Params []*ir.Value

	// entersLoop is set if the join only gathers the ways into the loop that follows it,
	// and is then the start of that loop. The graph has one block for the two.
	entersLoop *Join
}

// Code is a run of instructions with no jump or branch. Only the last can be a Return or Panic.
type Code struct {
	Instrs []*ir.Value
}

// A Jump passes control and values to a join.
type Jump struct {
	Kind JumpKind
	To   *Join
	Args []*ir.Value
}

// A JumpKind says where the join of a jump lies.
type JumpKind uint8

// The kinds of jump.
const (
	// Yield is the normal end of a body. It leads to the end of the If or Scope that
	// holds the body, or to the next pass of the loop that does.
	Yield JumpKind = iota
	// Break leads to the end of any region around the jump.
	Break
	// Continue leads to the next pass of any loop around the jump.
	Continue
)

func (k JumpKind) String() string {
	return [...]string{Yield: "yield", Break: "break", Continue: "continue"}[k]
}

// An If runs one of two bodies.
type If struct {
	// Branch is the instruction that decides. Its targets are blocks of the graph, not of the tree.
	Branch     *ir.Value
	Then, Else Body
	End        *Join
}

// Cond returns the Bool that is true when Then runs.
func (r *If) Cond() *ir.Value { return r.Branch.Args[0] }

// A Scope runs its body once. It gives the jumps in that body an end to break to.
type Scope struct {
	Body Body
	End  *Join
}

// A Loop repeats its body until a jump, a Return or a fault leaves it.
type Loop struct {
	// Header is the block of the tree's kernel with which each pass starts.
	Header *ir.Block
	// Head is where each pass starts. Its parameters are the values that the loop carries.
	Head *Join
	// Init has the values of those parameters in the first pass.
	Init []*ir.Value
	Body Body
	End  *Join
}

// After implements Region.
func (r *If) After() *Join { return r.End }

// After implements Region.
func (r *Scope) After() *Join { return r.End }

// After implements Region.
func (r *Loop) After() *Join { return r.End }

// Bodies implements Region.
func (r *If) Bodies() []Body { return []Body{r.Then, r.Else} }

// Bodies implements Region.
func (r *Scope) Bodies() []Body { return []Body{r.Body} }

// Bodies implements Region.
func (r *Loop) Bodies() []Body { return []Body{r.Body} }

func (*Code) isNode()  {}
func (*Jump) isNode()  {}
func (*If) isNode()    {}
func (*Scope) isNode() {}
func (*Loop) isNode()  {}

// LoopOf returns the loop that a node is, whether counted or not, or else nil.
func LoopOf(node Node) *Loop {
	switch node := node.(type) {
	case *Loop:
		return node
	case *For:
		return &node.Loop
	}
	return nil
}

// Nodes yields every node of the body and of the regions in it, in the order of the text.
// Each instruction then comes after those that it uses.
func (body Body) Nodes() iter.Seq[Node] {
	return func(yield func(Node) bool) { body.each(yield) }
}

// each reports whether yield returned true for every node.
func (body Body) each(yield func(Node) bool) bool {
	for _, node := range body {
		if !yield(node) {
			return false
		}
		if r, isRegion := node.(Region); isRegion {
			for _, inner := range r.Bodies() {
				if !inner.each(yield) {
					return false
				}
			}
		}
	}
	return true
}

// ownEnd returns the join between the node at an index and the next one. It is nil
// if that node is not a region, or is the last.
func (body Body) ownEnd(index int) *Join {
	r, isRegion := body[index].(Region)
	if !isRegion || index == len(body)-1 {
		return nil
	}
	return r.After()
}

package region_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// first returns the first node of some type in a tree.
func first[N region.Node](tree *region.Tree) N {
	for node := range tree.Body.Nodes() {
		if found, is := node.(N); is {
			return found
		}
	}
	panic("the tree has no such node")
}

// lastJump returns the jump that ends the body of a tree's first counted loop.
func lastJump(tree *region.Tree) *region.Jump {
	body := first[*region.For](tree).Body
	return body[len(body)-1].(*region.Jump)
}

func TestVerifyFindsDamage(t *testing.T) {
	for want, damage := range map[string]func(*region.Tree){
		"a body is empty":            func(tree *region.Tree) { first[*region.If](tree).Then = nil },
		"its only terminator":        func(tree *region.Tree) { tree.Body = tree.Body[:1] },
		"appears twice":              func(tree *region.Tree) { tree.Body = slices.Insert(tree.Body, 0, tree.Body[0]) },
		"used before it is defined":  func(tree *region.Tree) { tree.Body = tree.Body[1:] },
		"no region around it":        func(tree *region.Tree) { lastJump(tree).To = new(region.Join) },
		"a break should be a yield":  func(tree *region.Tree) { lastJump(tree).Kind = region.Break },
		"are passed to":              func(tree *region.Tree) { lastJump(tree).Args = nil },
		"no join of its own":         func(tree *region.Tree) { first[*region.If](tree).End = nil },
		"does not carry its counter": func(tree *region.Tree) { first[*region.For](tree).Counter = first[*region.For](tree).Limit },
		"does not suit":              func(tree *region.Tree) { first[*region.For](tree).Step = -1 },
		"is not in its loop":         func(tree *region.Tree) { first[*region.For](tree).Test = nil },
		"wrong operands":             func(tree *region.Tree) { first[*region.If](tree).Cond().Op = ir.Add },
	} {
		tree := writeTriangle().Finish()
		damage(tree)
		if err := tree.Verify(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}

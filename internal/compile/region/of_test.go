package region_test

import (
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/interp"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/region"
)

func TestADispatcherCopiesNoInstruction(t *testing.T) {
	// Every block of this kernel can go to every other, which splitting blocks would make exponential.
	const entries = 12
	b := ir.NewBuilder(&ir.Kernel{Name: "complete", Rank: 1})
	index := b.Op(ir.Index, ir.I64)
	blocks := []*ir.Block{b.NewBlock()}
	b.Jump(blocks[0])
	for range entries {
		blocks = append(blocks, b.NewBlock())
	}
	for _, from := range blocks {
		b.Enter(from)
		b.Emit(ir.Value{Op: ir.Print, Text: "here"})
		for i, to := range blocks[1:] {
			taken, rest := b.Branch(b.Op(ir.Eq, ir.Bool, index, b.Const(ir.I64, uint64(i))))
			b.Enter(taken)
			b.Jump(to)
			b.Enter(rest)
		}
		b.Op(ir.Return, ir.Void)
	}
	k := passes.Simplify(b.Finish())
	reducible := region.Reducible(k)
	if err := reducible.Verify(); err != nil {
		t.Fatal(err)
	}
	if reducible == k || reducible.Count(ir.Print) != entries+1 || len(reducible.Blocks) > 2*len(k.Blocks) {
		t.Errorf("%d blocks became %d, with %d prints", len(k.Blocks), len(reducible.Blocks), reducible.Count(ir.Print))
	}
}

func TestABlockWithOneEdgeAndParametersFollowsAScope(t *testing.T) {
	k := parse(t, "braid-ir 1\nkernel \"f\" 0\nscalar \"n\" i64\nb0:\n\tv0 = arg i64 p0\n\tjump b1 v0\nb1:\n\tv1 = phi i64\n\treturn v1\n")
	tree := region.Of(k)
	if err := tree.Verify(); err != nil {
		t.Fatal(err)
	}
	if got := interp.Call(tree.Graph(), []uint64{7}); !slices.Equal(got, []uint64{7}) {
		t.Errorf("got %v from\n%v", got, tree)
	}
}

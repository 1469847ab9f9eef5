package region_test

import (
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// The random kernels check that what is called uniform is so. These tests
// check the other direction, and the operations that those kernels lack.

func TestValuesThatLeaveALoopAtDifferentPassesVary(t *testing.T) {
	b := region.NewBuilder(&ir.Kernel{Name: "k", Rank: 1})
	zero, one := b.Const(ir.I64, 0), b.Const(ir.I64, 1)
	var counter, invariant, afterUniformLoop *ir.Value
	b.For(zero, b.Const(ir.I64, 9), one, func(j *ir.Value, _ *region.Label) { counter = j })
	afterUniformLoop = b.Op(ir.Neg, ir.I64, counter)
	b.Loop(func(loop *region.Label) {
		invariant = b.Op(ir.Add, ir.I64, one, one)
		b.For(zero, b.Op(ir.Index, ir.I64), one, func(j *ir.Value, _ *region.Label) { counter = j })
		b.BreakIf(b.Op(ir.Lt, ir.Bool, one, counter), loop)
	})
	counterAfter := b.Op(ir.Neg, ir.I64, counter)
	invariantAfter := b.Op(ir.Neg, ir.I64, invariant)
	tree := b.Finish()

	u := tree.Uniformity()
	for name, c := range map[string]struct{ got, want region.Level }{
		"a counter after a uniform loop":    {u.Value(afterUniformLoop), region.LaunchUniform},
		"a counter in a varying loop":       {u.Value(counter), region.LaunchUniform},
		"a counter after a varying loop":    {u.ValueAt(counter, counterAfter), region.Varying},
		"what is computed from that":        {u.Value(counterAfter), region.Varying},
		"an invariant after a varying loop": {u.Value(invariantAfter), region.LaunchUniform},
		"control after a varying loop":      {u.Control(tree.Body[len(tree.Body)-1]), region.LaunchUniform},
	} {
		if c.got != c.want {
			t.Errorf("%s is %v, want %v\n%v", name, c.got, c.want, tree)
		}
	}
}

func TestAReturnPartsThreadsAndAFaultDoesNot(t *testing.T) {
	for op, want := range map[ir.Op]region.Level{ir.Return: region.BlockUniform, ir.Panic: region.LaunchUniform} {
		b := region.NewBuilder(&ir.Kernel{Name: "k", Threaded: true})
		block := b.Emit(ir.Value{Op: ir.Place, Type: ir.I64, Imm: ir.PlaceBlock})
		b.If(b.Op(ir.Eq, ir.Bool, block, b.Const(ir.I64, 0)), func() { b.Op(op, ir.Void) })
		b.Op(ir.Barrier, ir.Void)
		tree := b.Finish()
		if got := tree.Uniformity().Control(tree.Body[len(tree.Body)-1]); got != want {
			t.Errorf("after a %v, control is %v, want %v\n%v", op, got, want, tree)
		}
	}
}

func TestWhatThreadsExchangeVaries(t *testing.T) {
	b := region.NewBuilder(&ir.Kernel{Name: "k", Threaded: true})
	shared := b.Declare(ir.Param{Name: "tile", Role: ir.Shared, Bytes: 8})
	zero := b.Const(ir.I64, 0)
	values := []*ir.Value{
		b.Op(ir.Shuffle, ir.I64, zero, zero),
		b.Op(ir.Ballot, ir.U32, b.Const(ir.Bool, 1)),
		b.Emit(ir.Value{Op: ir.Load, Type: ir.I64, Param: shared, Args: []*ir.Value{zero}}),
	}
	tree := b.Finish()
	for _, v := range values {
		if got := tree.Uniformity().Value(v); got != region.Varying {
			t.Errorf("%v is %v", v, got)
		}
	}
}

func TestTheOperationsOfOneThread(t *testing.T) {
	b := region.NewBuilder(&ir.Kernel{Name: "k", Scheduled: true, Params: []ir.Param{{Name: "argument", Bytes: 8}}})
	builtin := func(place uint64) *ir.Value { return b.Emit(ir.Value{Op: ir.Builtin, Type: ir.U32, Imm: place}) }
	read := func(order ir.Order, address *ir.Value) *ir.Value {
		return b.Emit(ir.Value{Op: ir.Read, Type: ir.Bool, Memory: ir.Memory{Order: order}, Args: []*ir.Value{address}})
	}
	base := b.Op(ir.Word, ir.U64)
	address := b.Op(ir.MulAddWide, ir.U64, builtin(ir.PlaceBlock+1), b.Const(ir.U32, 4), base)
	want := map[*ir.Value]region.Level{
		builtin(ir.PlaceLane):         region.Varying,
		builtin(ir.PlaceGridSize + 2): region.LaunchUniform,
		b.Op(ir.Clock, ir.U32):        region.Varying,
		read(ir.ReadOnly, base):       region.LaunchUniform,
		read(ir.ReadOnly, address):    region.BlockUniform,
		read(ir.Plain, base):          region.Varying,

		b.Op(ir.SyncBlockAny, ir.Bool, read(ir.Volatile, base)): region.BlockUniform,
	}
	tree := b.Finish()
	if err := tree.Verify(); err != nil {
		t.Fatal(err)
	}
	for v, level := range want {
		if got := tree.Uniformity().Value(v); got != level {
			t.Errorf("%v is %v, want %v", v, got, level)
		}
	}
	if got, want := tree.FormText(address), "4*block.y + v0"; got != want {
		t.Errorf("the address is %s, want %s", got, want)
	}
}

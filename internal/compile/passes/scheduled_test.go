package passes

import (
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

func TestSimplifySharesOnlyWhatIsPureInAScheduledKernel(t *testing.T) {
	b := ir.NewBuilder(&ir.Kernel{Scheduled: true, Params: []ir.Param{{Bytes: 16}}})
	word := func(offset uint64) *ir.Value { return b.Emit(ir.Value{Op: ir.Word, Type: ir.U64, Imm: offset}) }
	read := func(memory ir.Memory) *ir.Value {
		return b.Emit(ir.Value{Op: ir.Read, Type: ir.U32, Memory: memory, Args: []*ir.Value{word(0)}})
	}
	write := func(v *ir.Value) { b.Op(ir.Write, ir.Void, word(8), v) }

	read(ir.Memory{Order: ir.Volatile}) // nothing uses it
	for range 2 {
		write(read(ir.Memory{}))
		write(b.Op(ir.Clock, ir.U32))
		write(b.Op(ir.ActiveLanes, ir.U32))
		write(b.Emit(ir.Value{Op: ir.Builtin, Type: ir.U32, Imm: ir.PlaceLane}))
	}
	vector := read(ir.Memory{Vector: 2})
	for _, scalar := range []uint64{0, 1, 1} {
		write(b.Emit(ir.Value{Op: ir.Extract, Type: ir.U32, Imm: scalar, Args: []*ir.Value{vector}}))
	}
	b.Op(ir.Return, ir.Void)

	k := Pipeline{{"simplify", Simplify}}.Run(b.Finish())
	for op, want := range map[ir.Op]int{
		ir.Read: 4, ir.Write: 11, ir.Clock: 2, ir.ActiveLanes: 2, // all stay
		ir.Word: 2, ir.Builtin: 1, ir.Extract: 2, // one for each Imm
	} {
		if got := k.Count(op); got != want {
			t.Errorf("got %d of %v, want %d, in\n%v", got, op, want, k)
		}
	}
}

package ptx

import (
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

func TestOnlyTheSeventhBitOfAByteIsTestedByAnOrdering(t *testing.T) {
	for _, c := range []struct {
		comparison ir.Op
		t          ir.Type
		mask       uint64
		votes      bool
		want       string
	}{
		{ir.Ne, ir.U32, 1 << 6, true, "setp.lo.u32 %p1, 0, %r2"},
		{ir.Eq, ir.I8, 1 << 6, true, "setp.ls.u32 %p1, %r3, 0"},
		{ir.Ne, ir.I64, 1 << 38, true, "setp.lo.u64 %p1, 0, %rd2"},
		{ir.Ne, ir.U32, 1 << 5, true, "setp.ne.u32"},
		{ir.Ne, ir.U32, 0xff, true, "setp.ne.u32"},
		{ir.Ne, ir.U32, 1 << 6, false, "setp.ne.u32"},
	} {
		lines := instructionsOf(t, func(b *ir.Builder) {
			masked := b.Op(ir.And, c.t, word(b, c.t), b.Const(c.t, c.mask))
			test := b.Op(c.comparison, ir.Bool, masked, b.Const(c.t, 0))
			if c.votes {
				b.Op(ir.VoteBallot, ir.U32, test, b.Const(ir.U32, 1))
			}
		})
		if text := strings.Join(lines, "\n"); !strings.Contains(text, c.want) {
			t.Errorf("%+v: got\n%s", c, text)
		}
	}
}

func TestAMaskFromACounterMayBeTheSeventhBit(t *testing.T) {
	b := region.NewBuilder(&ir.Kernel{Name: "loop", Scheduled: true, Params: []ir.Param{{Role: ir.Scalar, Bytes: 8}}})
	x, zero, one := b.Op(ir.Word, ir.I64), b.Const(ir.I64, 0), b.Const(ir.I64, 1)
	b.For(zero, b.Const(ir.I64, 64), one, func(bit *ir.Value, _ *region.Label) {
		count := b.Op(ir.Convert, ir.U64, bit)
		for _, shifted := range []*ir.Value{one, x} { // the assembler can know only the first
			masked := b.Op(ir.And, ir.I64, x, b.Op(ir.Shl, ir.I64, shifted, count))
			b.Op(ir.VoteBallot, ir.U32, b.Op(ir.Ne, ir.Bool, masked, zero), b.Const(ir.U32, 1))
		}
	})
	text, _ := Print(b.FinishGraph(), "")
	if strings.Count(text, "setp.lo.u64") != 1 || strings.Count(text, "setp.ne.s64") != 1 {
		t.Errorf("want one test of each kind in\n%s", text)
	}
}

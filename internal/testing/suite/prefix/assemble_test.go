package prefix

import (
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/ptx"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/internal/testing/ptxas"
	"github.com/braid-gpu/braid/internal/testing/simgpu"
)

func TestTheAssemblerTakesEachFormOfPrefix(t *testing.T) {
	ptxas.SkipIfMissing(t)
	var modules []string
	dev := Simulated(t, simgpu.Options{Target: TinyTarget(2), Rewrite: func(k *ir.Kernel) *ir.Kernel {
		text, _ := ptx.Print(k, "")
		modules = append(modules, text)
		return k
	}})
	x, cells := Zeros[int32](t, dev, 1000), Zeros[int32](t, dev, 2, 2, 2)
	count, tickets, log := Zeros[int](t, dev), Zeros[int32](t, dev), Zeros[int](t, dev)
	first, span := braid.Prefix(x.Range(), count), braid.Span(0, 2)
	for _, op := range []braid.Op{
		bumpOp(braid.Prefix(x.Range(), Zeros[int8](t, dev)), x),
		bumpOp(braid.Prefix(braid.Span(0, 1<<40), count), x),
		bumpCellOp(braid.Box(span, braid.Prefix(span, tickets), span), cells),
		braid.Seq(totalOp(first, x, log), growOp(log, 1)),
		braid.Repeat(manyPasses, drawOp(first, x, tickets, log), settleOp(tickets, log, Zeros[int](t, dev))),
	} {
		OK(t, runGraph(t, dev, op))
	}
	for _, text := range modules {
		ptxas.Assemble(t, text)
	}
}

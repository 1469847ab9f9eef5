package cuda_test

import (
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/cuda"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/internal/testing/format/testdata/v1sums"
	"github.com/braid-gpu/braid/kernel"
)

func TestAssembleMigratedKernels(t *testing.T) {
	assemble := assembler(t)
	type floatSum = kernel.Sum[float32]
	line, plane := braid.Span(0, 1), braid.Box(braid.Span(0, 1), braid.Span(0, 1))
	sums, records, padded := braid.Temp[floatSum](1), braid.Temp[v1sums.Record](1), braid.Temp[v1sums.Padded](1)
	for _, op := range []braid.Op{
		v1sums.GroupOp(line, sums, braid.Temp[float32](1, 1)),
		v1sums.GroupOp(line, braid.Temp[kernel.Sum[int8]](1), braid.Temp[int8](1, 1)),
		v1sums.GroupOp(line, braid.Temp[kernel.Sum[uint16]](1), braid.Temp[uint16](1, 1)),
		v1sums.CountOp(line, padded, braid.Temp[v1sums.Counted](1), false),
		v1sums.BinOp(line, braid.Temp[[4]floatSum](1), braid.Temp[int](1)),
		v1sums.GridsOp(plane, braid.Temp[floatSum](1, 1), braid.Temp[kernel.Sum[int16]](2, 1, 1), padded),
		v1sums.MoveOp(line, sums, sums),
		v1sums.DefinedOp(line, v1sums.TablesArrays{Lengths: braid.Temp[kernel.Sum[v1sums.Metres]](1), Tallies: braid.Temp[v1sums.Tally](1)}),
		v1sums.BlocksOp(braid.Blocks(1).Threads(32), sums, 0),
		v1sums.UpdateOp(line, records, 0),
		v1sums.ShiftOp(line, records, 0, 0),
		v1sums.ChooseOp(line, records),
		v1sums.ValuesOp(line, braid.Temp[v1sums.Cell](1), v1sums.Pair{}, v1sums.Padded{}, v1sums.Record{}),
		v1sums.LargeOp(line, braid.Temp[v1sums.Pair](1), [600]kernel.Sum[int8]{}, v1sums.Padded{}, v1sums.Record{}, 0),
		v1sums.TotalOp(line, sums, braid.Temp[v1sums.Totals](1), braid.Temp[float32](1)),
	} {
		k := Distinct(t, op).Code.IR
		assemble(k.Name, cuda.Extremes(k)...)
	}
}

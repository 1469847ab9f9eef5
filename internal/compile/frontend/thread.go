package frontend

// This file lowers the functions that take a kernel.Thread.

import (
	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// threadPlaces lists the methods of Thread that return an X, a Y and a Z, with the quantity that each reads.
var threadPlaces = map[string]uint64{
	"Local":     ir.PlaceThread,
	"Block":     ir.PlaceBlock,
	"BlockSize": ir.PlaceBlockSize,
	"GridSize":  ir.PlaceGridSize,
}

// threadIntrinsic is [frame.intrinsic] for a function whose first parameter is a Thread.
func (f *frame) threadIntrinsic(fn *ssa.Function, name string, thread *ref, args []value) (result value, ok bool) {
	if !f.threaded {
		f.refuse("only a kernel whose first parameter is a kernel.Thread can use one")
	}
	f.nonNil(thread)
	if quantity, isPlace := threadPlaces[name]; isPlace {
		var xyz []value
		for _, axis := range []int{ir.AxisX, ir.AxisY, ir.AxisZ} {
			xyz = append(xyz, scalar(f.Emit(ir.Value{Op: ir.Place, Type: ir.I64, Imm: ir.PlaceAlong(quantity, axis)})))
		}
		return composite(xyz), true
	}
	switch name {
	case "Barrier":
		f.Op(ir.Barrier, ir.Void)
		return value{}, true
	case "Ballot":
		return scalar(f.Op(ir.Ballot, ir.U32, args[0].word)), true
	case "Shuffle":
		return f.shuffle(fn, args[0], args[1].word), true
	}
	return value{}, false
}

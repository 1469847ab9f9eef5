package randkernel

// This file writes statements that read and write the elements of arguments.

import (
	"fmt"

	"github.com/braid-gpu/braid/internal/testing/randkernel/compare"
)

// A slice is an expression whose length and capacity are known and equal.
type slice struct {
	text   string
	elem   scalar
	length int64
}

// The slices that every kernel has. It may write only ownRow.
var (
	sliceB = slice{text: "b", elem: uint8Type, length: compare.LenB}
	sliceC = slice{text: "c", elem: int32Type, length: compare.LenC}
	sliceF = slice{text: "f", elem: float64Type, length: compare.LenF}
	ownRow = slice{text: "own.Row(j)", elem: uint16Type, length: compare.ColsOwn}
)

// readableSlice returns a slice argument, or a row of a matrix.
func (g *generator) readableSlice() slice {
	if g.oneIn(6) {
		row := fmt.Sprintf("m.Row(j %% %s)", pick(g, "m.Rows()", "3"))
		return slice{text: row, elem: int16Type, length: compare.ColsM}
	}
	return pick(g, sliceC, sliceC, sliceB, sliceF, ownRow)
}

// load reads an element of a slice or of the matrix m.
func (g *generator) load() {
	if !g.oneIn(4) {
		s := g.readableSlice()
		g.declare(s.elem, pick(g, "%s[%s]", "%s[%s]", "%s[%s]", "at(%s, %s)"), s.text, g.index(s.length))
		return
	}
	hazard := g.takeHazard()
	hazardIsInRow := g.oneIn(2)
	row := g.nearRange(0, compare.RowsM-1, hazard && hazardIsInRow)
	col := g.nearRange(0, compare.ColsM-1, hazard && !hazardIsInRow)
	g.declare(int16Type, "m.At(%s, %s)", row.to(intType).text, col.to(intType).text)
}

// stencil reads the argument a, whose length follows the range, at an offset that reaches one of its ends.
func (g *generator) stencil() {
	firstJ := int64(g.launch.Lo - g.launch.Base)
	excess := oneIf(g.takeHazard())
	index := pick(g,
		fmt.Sprintf("j-%d", firstJ+excess),
		fmt.Sprintf("j+%d", compare.PadA+excess),
		fmt.Sprintf("len(out)-j-%d", 1+excess),
		fmt.Sprintf("max(j-%d, %d)", firstJ+3, -excess),
		fmt.Sprintf("min(j*%d, len(a)-%d)", g.between(2, 9), 1-excess),
		fmt.Sprintf("(j+%d)%%(len(a)+%d)", g.between(5, 20), excess),
		fmt.Sprintf("uint32(j)/2*2+%d", compare.PadA+2*excess))
	g.declare(int64Type, "a[%s] - a[j]", index)
}

// store changes what the index owns. Two accesses to its row may be to the same element.
func (g *generator) store() {
	switch g.rng.IntN(6) {
	case 0:
		col := g.nearRange(0, ownRow.length-1, g.takeHazard()).to(intType)
		g.line("own.Set(j, %s, %s)", col.text, g.expr(uint16Type, 1))
	case 1:
		g.line("own.Row(j)[%s] += %s", g.index(ownRow.length), g.expr(uint16Type, 1))
	case 2:
		pointer := g.newName("p")
		g.line("%s := &own.Row(j)[%s]", pointer, g.index(ownRow.length))
		g.line("own.Row(j)[%s] ^= %s", g.safeIndex(ownRow.length), g.leaf(uint16Type))
		g.update(uint16Type, "*"+pointer)
	case 3:
		computed := g.safeIndex(ownRow.length)
		constant := g.rng.IntN(compare.ColsOwn)
		g.line("own.Row(j)[%[1]s], own.Row(j)[%[2]d] = own.At(j, %[2]d)+1, %[3]s", computed, constant, g.leaf(uint16Type))
	case 4:
		g.declare(uint64Type, "bump(&out[j], %s)", g.expr(uint64Type, 1))
		g.hash(uint64Type, "out[j]")
	default:
		g.line("total.Add(%s)", g.expr(uint64Type, 1))
	}
}

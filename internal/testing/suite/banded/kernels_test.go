package banded

import (
	"math"

	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func smooth(y, x kernel.Index, dst, src kernel.Mat[int32]) {
	dst.Set(y, x, 3*src.At(y-1, x)+src.At(y+1, x)-src.At(y, x-1)+5*src.At(y, x+1))
}

// lean reads further in one direction than in the other, and wraps around.
//
//braid:kernel
func lean(y, x kernel.Index, dst, src kernel.Mat[int32]) {
	rows := src.Rows()
	dst.Set(y, x, 3*src.At((y+2)%rows, x)+src.At((y-1+rows)%rows, x))
}

//braid:kernel
func flatClamped(y, x kernel.Index, dst, src []int32, rows, cols int) {
	dst[y*cols+x] = 3*src[max(y-1, 0)*cols+x] + src[min(y+1, rows-1)*cols+x]
}

//braid:kernel
func along(i kernel.Index, dst, src []int32) { dst[i] = 3*src[i-1] + src[i+1] }

//braid:kernel
func smoothVolume(z, y, x kernel.Index, dst, src kernel.Vol[int32]) {
	dst.Set(z, y, x, 3*src.At(z-1, y, x)+src.At(z+1, y-1, x+1))
}

// push moves each of three planes by a different number of rows.
//
//braid:kernel
func push(y, x kernel.Index, dst, src kernel.Vol[int32]) {
	rows := src.Rows()
	for q := range 3 {
		dst.Set(q, (y+q-1+rows)%rows, x, 3*src.At(q, y, x)+src.At(2-q, y, x))
	}
}

//braid:kernel
func mirrorRows(x kernel.Index, a kernel.Mat[int32]) {
	last := a.Rows() - 1
	a.Set(0, x, a.At(1, x))
	a.Set(last, x, a.At(last-1, x))
}

//braid:kernel
func poke(a kernel.Mat[int32], step *int, y, x int) { *a.Ptr(y, x) += int32(*step) }

//braid:kernel
func count(n *int) { *n++ }

//braid:kernel
func total(y, x kernel.Index, a kernel.Mat[int32], sum *kernel.Sum[int]) { sum.Add(int(a.At(y, x))) }

//braid:kernel
func floatTotal(y, x kernel.Index, a kernel.Mat[int32], sum *kernel.Sum[float64]) {
	sum.Add(float64(a.At(y, x)))
}

//braid:kernel
func shiftBy(y, x kernel.Index, a kernel.Mat[int32], by *int) { *a.Ptr(y, x) += int32(*by) }

//braid:kernel
func transpose(y, x kernel.Index, dst, src kernel.Mat[int32]) { dst.Set(y, x, src.At(x, y)+1) }

// drift reads further down at each step, so it faults in the end.
//
//braid:kernel
func drift(y, x kernel.Index, dst, src kernel.Mat[int32], step *int) {
	dst.Set(y, x, src.At(y+*step, x))
}

//braid:kernel
func tick(step *int, limit int, again *bool) {
	*step++
	*again = *step < limit
}

// burn moves every value up by some rows, lowers it by one, and says whether anything is left.
//
//braid:kernel
func burn(y, x kernel.Index, dst, src kernel.Mat[int32], speed int, more *kernel.Any) {
	v := max(src.At((y+speed)%src.Rows(), x)-1, 0)
	dst.Set(y, x, v)
	more.Add(v > 0)
}

//braid:kernel
func relax(y, x kernel.Index, dst, src kernel.Mat[float64], tolerance float64, moving *kernel.Any) {
	v := 0.25 * (src.At(y-1, x) + src.At(y+1, x) + src.At(y, x-1) + src.At(y, x+1))
	dst.Set(y, x, v)
	moving.Add(math.Abs(src.At(y, x)-v) >= tolerance)
}

//braid:kernel
func scroll(y, x kernel.Index, dst, src kernel.Mat[float64]) { dst.Set(y, x, src.At(y+1, x)) }

//braid:kernel
func diagonal(y, x kernel.Index, a kernel.Mat[float64]) {
	a.Set(y, x, -1)
	if y == x {
		a.Set(y, x, 1)
	}
}

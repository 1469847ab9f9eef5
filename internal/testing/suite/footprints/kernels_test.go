package footprints

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

type (
	array = *braid.Array[int]
	grid  = kernel.Mat[int]
)

//braid:kernel
func mix(i kernel.Index, x []int, by int) { x[i] = 3*x[i] + by }

//braid:kernel
func double(i kernel.Index, dst, src []int) { dst[i] = 2 * src[i] }

//braid:kernel
func rotate(i kernel.Index, dst, src []int, by int) { dst[i] = src[(i+by+len(src))%len(src)] + 1 }

//braid:kernel
func window(i kernel.Index, dst, src []int, radius int) {
	sum := 0
	for d := -radius; d <= radius; d++ {
		sum += src[min(max(i+d, 0), len(src)-1)]
	}
	dst[i] = sum
}

//braid:kernel
func gather(i kernel.Index, dst, src, from []int) { dst[i] = src[from[i]&7] }

//braid:kernel
func countOdd(i kernel.Index, x, counts []int, at int) { kernel.AtomicAdd(&counts[at], x[i]&1) }

//braid:kernel
func poke(x []int, at, to int) { x[at] = to }

//braid:kernel
func setBlocks(t kernel.Thread, x []int, from int) { x[from+t.Global().X] = from }

//braid:kernel
func smooth(i, j kernel.Index, dst, src grid) {
	dst.Set(i, j, src.At(i-1, j)+src.At(i+1, j)+src.At(i, j-1)+src.At(i, j+1))
}

//braid:kernel
func setHalo(i, j kernel.Index, a grid, to int) {
	if i == 0 || j == 0 || i == a.Rows()-1 || j == a.Cols()-1 {
		a.Set(i, j, to)
	}
}

//braid:kernel
func setCorner(a grid) { a.Set(0, 0, 1) }

// pull reads its neighbours in the directions of a table, as lattice Boltzmann does.
//
//braid:kernel
func pull(y, x kernel.Index, dst, src kernel.Vol[int], rows, cols int) {
	dy := [3]int{0, 1, -1}
	dx := [3]int{0, -1, 1}
	for q := range 3 {
		dst.Set(q, y, x, src.At(q, (y+dy[q]+rows)%rows, (x+dx[q]+cols)%cols))
	}
}

type cell struct{ u, v int }

//braid:kernel
func shiftCells(i kernel.Index, dst, src []cell) { dst[i+1] = cell{src[i].v, 1} }

//braid:kernel
func numberRows(i, j kernel.Index, x []int, cols int) { x[i*cols+j] = i }

// Package shapes has kernels whose trees a test compares with outlines.txt.
package shapes

import "github.com/braid-gpu/braid/kernel"

//braid:kernel
func rejoin(i kernel.Index, x []int32) {
	if x[i] > 0 {
		x[i] = 1
	} else {
		x[i+1] = 2
	}
	x[2*i-1] = 3
}

//braid:kernel
func guard(i kernel.Index, x []int32, n int) {
	if i >= n {
		return
	}
	if n > 9 {
		panic("too many")
	}
	x[n-i] = 1
}

//braid:kernel
func threeClauses(y kernel.Index, x []int32, n int) {
	for j := 0; j < n; j++ {
		x[y*n+j] = 1
	}
	x[(y+1)*n] = 2
}

//braid:kernel
func rangeOverInt(y kernel.Index, x []int32, n int) {
	for j := range n {
		x[y*n+j] = 1
	}
}

//braid:kernel
func rangeOverSlice(i kernel.Index, out, x []int32) {
	for _, v := range x {
		out[i] += v
	}
}

//braid:kernel
func downwards(i kernel.Index, x []int32) {
	for j := i; j >= 0; j -= 2 {
		if x[j] == 0 {
			x[j] = 1
			break
		}
	}
}

//braid:kernel
func sparseRow(i kernel.Index, out, starts, columns []int) {
	sum := 0
	for j := starts[i]; j < starts[i+1]; j++ {
		sum += out[columns[j]]
	}
	out[i] = sum
}

//braid:kernel
func twoLevels(i kernel.Index, m kernel.Mat[int32], out []int32) {
rows:
	for y := 0; y < m.Rows(); y++ {
		for x := 0; x <= y; x++ {
			if m.At(y, x) < 0 {
				continue rows
			}
			if m.At(x, y) == int32(i) {
				break rows
			}
		}
		out[i]++
	}
}

//braid:kernel
func afterLoop(i kernel.Index, x []int32, n int) {
	j := 0
	for j < i {
		x[j] = 1
		j++
	}
	if j > n {
		x[n/2] = 2
	}
}

//braid:kernel
func twoEntries(i kernel.Index, x []int32) {
	if x[i] == 0 {
		goto second
	}
first:
	x[i] /= 2
second:
	if x[i+1] < x[i] {
		goto first
	}
}

//braid:kernel
func blocks(t kernel.Thread, x []int32, flags []int32) {
	if flags[t.Block().X] != 0 {
		x[t.Global().X] = 1
	}
	if kernel.AtomicAdd(&x[0], 1) == 0 {
		x[int(uint8(t.Local().X+1))] = 2
	}
}

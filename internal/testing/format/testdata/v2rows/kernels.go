package v2rows

import "github.com/braid-gpu/braid/kernel"

// Wrap has runs that end within a row, and reductions.
//
//braid:kernel
func Wrap(i, j kernel.Index, dst, src kernel.Mat[float32], total *kernel.Sum[float32], most *kernel.Max[float32]) {
	v := src.At(i, (j+1)%src.Cols()) + src.At(i, max(j-1, 0))
	dst.Set(i, j, v)
	total.Add(v)
	most.Add(v)
}

// Gather keeps a check.
//
//braid:kernel
func Gather(i kernel.Index, dst, src []int, from []int32) { dst[i] = src[from[i]] }

// Product runs in tiles.
//
//braid:kernel
func Product(i, j kernel.Index, c, a, b kernel.Mat[float64]) {
	sum := 0.0
	for k := range a.Cols() {
		sum += a.At(i, k) * b.At(k, j)
	}
	c.Set(i, j, sum)
}

// Tree is split at its barriers, and its threads end early.
//
//braid:kernel
func Tree(t kernel.Thread, sums, x []int32, partial *kernel.Shared[[64]int32]) {
	rank := t.Rank()
	partial.Data[rank] += x[64*t.Block().X+rank]
	for half := 32; half > 0; half /= 2 {
		t.Barrier()
		if rank >= half {
			return
		}
		partial.Data[rank] += partial.Data[rank+half]
	}
	sums[t.Block().X] = partial.Data[0]
}

// Doublings has lanes that leave a loop at different times.
//
//braid:kernel
func Doublings(i kernel.Index, counts []int32, x []float32) {
	count := int32(0)
	for z := x[i]; z < 100; z *= 2 {
		count++
	}
	counts[i] = count
}

// Scale has one loop for all its instances.
//
//braid:kernel
func Scale[T int16 | float32](i kernel.Index, x []T, by T) { x[i] *= by }

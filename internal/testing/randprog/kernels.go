package randprog

// The kernels use wrapping integers, so no order of a reduction changes its result.

import "github.com/braid-gpu/braid/kernel"

type matrix = kernel.Mat[int64]

// Index for index.

//braid:kernel
func combine(i kernel.Index, dst, a, b []int64, k int64) { dst[i] = a[i]*k + b[i] }

//braid:kernel
func accumulate(i kernel.Index, dst, src []int64, by *int64) { dst[i] += src[i] * (*by | 1) }

//braid:kernel
func keepOdd(i kernel.Index, dst, src []int64) {
	if src[i]&1 != 0 {
		dst[i] = src[i] + int64(i)
	}
}

//braid:kernel
func commit(i kernel.Index, dst, src []int64) { dst[i] = src[i] }

//braid:kernel
func blend(i, j kernel.Index, dst, src matrix, k int64) {
	dst.Set(i, j, dst.At(i, j)*k+src.At(i, j)+int64(i-j))
}

//braid:kernel
func commitGrid(i, j kernel.Index, dst, src matrix) { dst.Set(i, j, src.At(i, j)) }

// dawdle is slow, so that a task that wrongly fails to wait for it gets ahead.
//
//braid:kernel
func dawdle(i kernel.Index, dst, src []int64, rounds int) {
	v := src[i]
	for range rounds {
		v = v*6364136223846793005 + v>>29 + 1
	}
	dst[i] = v
}

// Not index for index.

//braid:kernel
func smooth(i kernel.Index, dst, src []int64) { dst[i] = src[i-1] + 3*src[i] - src[i+1] }

//braid:kernel
func reverse(i kernel.Index, dst, src []int64) { dst[i] = src[len(src)-1-i] + 1 }

//braid:kernel
func relax(i, j kernel.Index, dst, src matrix, greatest *kernel.Max[int64]) {
	v := src.At(i-1, j) + 3*src.At(i+1, j) + 5*src.At(i, j-1) + 7*src.At(i, j+1)
	dst.Set(i, j, v)
	greatest.Add(v - src.At(i, j))
}

// Reductions.

//braid:kernel
func dot(i kernel.Index, a, b []int64, total *kernel.Sum[int64]) { total.Add(a[i] * (b[i] | 1)) }

//braid:kernel
func least(i, j kernel.Index, a matrix, result *kernel.Min[int64]) { result.Add(a.At(i, j)) }

// Run once.

//braid:kernel
func stir(dst, src *int64, k int64) { *dst = *dst*k + *src + 1 }

//braid:kernel
func decide(src *int64, flag *bool) { *flag = *src>>3&1 != 0 }

//braid:kernel
func choose(src, index *int64) { *index = *src>>2&3 - 1 }

// tick counts a pass. It faults in the fatal one, unless that is 0.
//
//braid:kernel
func tick(passes *int64, limit, fatal int64, again *bool) {
	*passes++
	if *passes == fatal {
		panic("the fatal pass")
	}
	*again = *passes < limit
}

// tickInMemory is tick with an atomic, so that only one block of threads can run it, and none keeps a copy of the condition.
//
//braid:kernel
func tickInMemory(passes *int64, limit, fatal int64, again []bool) {
	kernel.AtomicAdd(passes, 0)
	tick(passes, limit, fatal, &again[0])
}

// countIf writes only if it is told to, so other work may be using the count when it is not.
//
//braid:kernel
func countIf(count *int64, told bool) {
	if told {
		*count++
	}
}

// Atomics. They only add and never look, so their order does not change the result.

//braid:kernel
func tally(total *int64, k int64) { kernel.AtomicAdd(total, k) }

//braid:kernel
func tallyEach(i kernel.Index, total *int64, src []int64) { kernel.AtomicAdd(total, src[i]) }

//braid:kernel
func scatter(i kernel.Index, bins, src []int64) {
	kernel.AtomicAdd(&bins[uint64(src[i])%uint64(len(bins))], src[i])
}

package oddprograms

import (
	"github.com/braid-gpu/braid/kernel"
)

type grid = kernel.Mat[int]

//braid:kernel
func mix(i kernel.Index, x []int, by int) { x[i] = 3*x[i] + by }

//braid:kernel
func mixHalves(i kernel.Index, x []int32, by int32) { x[i] = x[i]/4 + x[i]%8*by - 77 }

//braid:kernel
func move(i kernel.Index, dst, src []int) { dst[i] = src[i] }

//braid:kernel
func scale(i kernel.Index, dst, src []int, by *int) { dst[i] = 5*src[i] + *by }

//braid:kernel
func keepOdd(i kernel.Index, dst, src []int) {
	if src[i]&1 != 0 {
		dst[i] = src[i] + 2
	}
}

//braid:kernel
func shift(i kernel.Index, dst, src []int, to, from int) { dst[i+to] = 3*src[i+from] + i }

//braid:kernel
func ahead(i kernel.Index, dst, src []int) { dst[i+1] += src[i+1] - 3*src[i+2] }

//braid:kernel
func smooth(i kernel.Index, dst, src []int) { dst[i] = src[i-1] + 3*src[i] - 7*src[i+1] }

//braid:kernel
func clamp(i kernel.Index, dst, src []int) {
	dst[i] = src[max(i-1, 0)] - 3*src[min(i+1, len(src)-1)]
}

//braid:kernel
func wrap(i kernel.Index, dst, src []int, by int8) {
	dst[i] = src[(i+int(by)+len(src))%len(src)] + src[i] + 1
}

//braid:kernel
func reverse(i kernel.Index, dst, src []int) { dst[len(dst)-1-i] += src[i] }

//braid:kernel
func colour(i kernel.Index, x []int, parity int) {
	if i%2 == parity {
		x[i] += x[i-1] - 3*x[i+1]
	}
}

//braid:kernel
func gather(i kernel.Index, dst, src []int) { dst[i] = src[uint(src[i])%uint(len(src))] + 1 }

//braid:kernel
func scaleAndSum(i kernel.Index, dst, src []int, total *kernel.Sum[int]) {
	dst[i] = 2*src[i] + 1
	total.Add(src[i])
}

//braid:kernel
func sum(i kernel.Index, x []int, total *kernel.Sum[int]) { total.Add(x[i]) }

//braid:kernel
func sumOnce(x []int, at int, total *kernel.Sum[int]) {
	x[at]++
	total.Add(x[at])
}

//braid:kernel
func countOdd(i kernel.Index, x []int, count *int) { kernel.AtomicAdd(count, x[i]&1) }

//braid:kernel
func peek(i kernel.Index, dst, src []int) { dst[i] = kernel.AtomicLoad(&src[i-1]) + src[i+1] }

//braid:kernel
func bins(i kernel.Index, x []int, totals *kernel.Sums[int]) { totals.Add(x[i]&1, x[i]) }

//braid:kernel
func poke(x []int, at int, by *int) { x[at] += *by + 1 }

//braid:kernel
func probe(result *int, x []int, at int) { *result = 3**result + x[at] }

//braid:kernel
func combine(result, other *int) { *result = 3**result + *other>>1 + 1 }

//braid:kernel
func set2(i, j kernel.Index, dst, src grid) { dst.Set(i, j, 3*src.At(i, j)+i-j) }

//braid:kernel
func cross(i, j kernel.Index, dst, src grid) {
	dst.Set(i, j, src.At(i-1, j)+3*src.At(i+1, j)-src.At(i, j-1)+5*src.At(i, j+1))
}

type walls struct {
	periodic bool
	step     int32
}

//braid:kernel
func slide(i, j kernel.Index, dst, src grid, w walls) {
	k := j + int(w.step)
	if w.periodic {
		k = (k + src.Cols()) % src.Cols()
	} else {
		k = min(max(k, 0), src.Cols()-1)
	}
	dst.Set(i, j, src.At(i, k)+2*src.At(max(i-1, 0), j))
}

//braid:kernel
func flat(i, j kernel.Index, dst, src []int, cols int) { dst[i*cols+j] = 7*src[i*cols+j] + j }

//braid:kernel
func edge(i kernel.Index, a grid, to, from int) { a.Set(i, to, a.At(i, from)+1) }

//braid:kernel
func decide(flag *bool, from *int) { *flag = *from%3 != 0 }

//braid:kernel
func choose(index *int8, from *int) { *index = int8(*from % 4) }

//braid:kernel
func shorten(count, from *int, most int) { *count = int(uint(*from) % uint(most+1)) }

//braid:kernel
func tick(passes *int, limit int, again *bool) {
	*passes++
	*again = *passes < limit
}

// burn faults in one index, once the count has run out.
//
//braid:kernel
func burn(i kernel.Index, x []int, left *int) { x[i] += 100 / (*left + i%5) }

//braid:kernel
func countDown(left *int) { *left-- }

// tally counts its runs. It reads x only to follow what writes that.
//
//braid:kernel
func tally(i kernel.Index, runs, x []int) { runs[i] += max(x[i]&1, 1) }

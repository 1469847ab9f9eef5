package products

// This file has the kernels that must be tiled. Most take the result, and then the operands of the rows and of the columns.

import (
	"math"

	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/kernel/math32"
)

type matrix = kernel.Mat[float32]

//braid:kernel
func textbook(i, j kernel.Index, c, a, b matrix) {
	var sum float32
	for k := range a.Cols() {
		sum += a.At(i, k) * b.At(k, j)
	}
	c.Set(i, j, sum)
}

//braid:kernel
func bothTransposed(i, j kernel.Index, c, a, b kernel.Mat[float64]) {
	var sum float64
	for k := 0; k < a.Rows(); k++ {
		sum += a.At(k, i) * b.At(j, k)
	}
	c.Set(i, j, sum)
}

//braid:kernel
func flat(i, j kernel.Index, c, a, b []float32, columns, passes int) {
	var sum float32
	for k := 0; k < passes; k++ {
		sum += a[i*passes+k] * b[k*columns+j]
	}
	c[i*columns+j] = sum
}

type dimensions struct{ columns, passes int32 }

//braid:kernel
func quantised(i, j kernel.Index, c []int32, a []int8, b []uint16, size dimensions) {
	var sum int32
	for k := range size.passes {
		sum += int32(a[int32(i)*size.passes+k]) * int32(b[k*size.columns+int32(j)])
	}
	c[i*int(size.columns)+j] = sum
}

//braid:kernel
func distance(i, j kernel.Index, c, a, b matrix) {
	var sum float32
	other := b.Row(j)
	for k, x := range a.Row(i) {
		d := x - other[k]
		sum += float32(d * d)
	}
	c.Set(i, j, math32.Sqrt(sum))
}

// shortest starts from what the result holds, and also says which pass gave the least value.
//
//braid:kernel
func shortest(i, j kernel.Index, c, a, b matrix, via kernel.Mat[int]) {
	least, best := c.At(i, j), -1
	for k := range a.Cols() {
		if d := a.At(i, k) + b.At(k, j); d < least {
			least, best = d, k
		}
	}
	c.Set(i, j, least)
	via.Set(i, j, best)
}

// cosine carries a value for each cell, one for each row and one for each column.
//
//braid:kernel
func cosine(i, j kernel.Index, c, a, b matrix) {
	var dot, left, right float32
	for k := range a.Cols() {
		x, y := a.At(i, k), b.At(k, j)
		dot += x * y
		left += x * x
		right += y * y
	}
	c.Set(i, j, dot/(1+float32(left*right)))
}

//braid:kernel
func localReductions(i, j kernel.Index, c, a, b matrix) {
	var sum kernel.Sum[float32]
	var top kernel.Max[float32]
	for k := range a.Cols() {
		sum.Add(float32(int(a.At(i, k)*9) * int(b.At(k, j)*9))) // which is exact in any order
		top.Add(a.At(i, k) - b.At(k, j))
	}
	c.Set(i, j, sum.Value()+top.Value())
}

// weighted has an operand of the passes alone, a costly one of the rows, and a value of each side from before the loop.
//
//braid:kernel
func weighted(i, j kernel.Index, c, a, b matrix, weights, means, bias []float32) {
	mean := means[i]
	sum := bias[j]
	for k := range a.Cols() {
		sum += float32(weights[k] * (float32(math32.Exp(a.At(i, k)-mean)*b.At(k, j)) - mean))
	}
	c.Set(i, j, sum)
}

// backwards counts down in steps of three.
//
//braid:kernel
func backwards(i, j kernel.Index, c, a, b matrix) {
	var sum float32
	k := a.Cols() - 1
	for ; k >= 0; k -= 3 {
		sum = sum/2 + a.At(i, k)*b.At(k, j)
	}
	c.Set(i, j, sum+float32(k))
}

// keepsLast uses values of the last pass after the loop, and hands one value on to another.
//
//braid:kernel
func keepsLast(i, j kernel.Index, c, a, b matrix) {
	var older, newer, last float32
	for k := range a.Cols() {
		last = a.At(i, k)
		older, newer = newer, older+last*b.At(k, j)
	}
	c.Set(i, j, older-newer+last)
}

type particle struct {
	charge  float64
	isKnown bool
	kind    uint8
}

// branches has operands that are fields and bools, and paths that no pass flattens.
//
//braid:kernel
func branches(i, j kernel.Index, c kernel.Mat[float64], a, b kernel.Mat[particle]) {
	var sum float64
	for k := range a.Cols() {
		p, q := a.At(i, k), b.At(k, j)
		charge, other, kinds := p.charge, q.charge, p.kind^q.kind
		if p.isKnown == q.isKnown {
			continue
		}
		if kinds != 0 {
			sum += math.Sqrt(math.Abs(charge*other)) / float64(100/kinds+1)
		}
	}
	c.Set(i, j, sum)
}

func atOrZero(m matrix, i, j int) float32 {
	if j < 0 || j >= m.Cols() {
		return 0
	}
	return m.At(i, j)
}

// convolve applies filters of three taps to the channels of a signal that is padded with zeros.
//
//braid:kernel
func convolve(filter, x kernel.Index, out, taps, signal matrix) {
	var sum float32
	for channel := range signal.Rows() {
		for d := range 3 {
			sum += taps.At(filter, 3*channel+d) * atOrZero(signal, channel, x+d-1)
		}
	}
	out.Set(filter, x, sum)
}

// convolveImage has its first index as rows, since the image depends on both the others.
//
//braid:kernel
func convolveImage(filter, y, x kernel.Index, out kernel.Vol[float32], taps matrix, image kernel.Vol[float32], channels int) {
	var sum float32
	for channel := range channels {
		for dy := range 2 {
			for dx := range 2 {
				sum += taps.At(filter, 4*channel+2*dy+dx) * image.At(channel, y+dy, x+dx)
			}
		}
	}
	out.Set(filter, y, x, sum)
}

// convolveAnySize is a nest of three loops, which test first or last.
//
//braid:kernel
func convolveAnySize(filter, y, x kernel.Index, out kernel.Vol[float32], taps matrix, image kernel.Vol[float32], channels, height, width int) {
	sum, top := out.At(filter, y, x), float32(0)
	for channel := range channels {
		for dy := 1; dy <= height; dy++ {
			row := (channel*height + dy - 1) * width
			for dx := range width {
				term := taps.At(filter, row+dx) * image.At(channel, y+dy-1, x+dx)
				sum += term
				top = max(top, term)
			}
		}
	}
	out.Set(filter, y, x, sum+top)
}

// farAway has indices that do not fit 32 bits.
//
//braid:kernel
func farAway(i, j kernel.Index, c, a, b matrix, origin int) {
	var sum float32
	for k := origin; k < origin+a.Cols(); k++ {
		sum += a.At(i-origin, k-origin) * b.At(k-origin, j+origin)
	}
	c.Set(i-origin, j+origin, sum)
}

// batched has a count for each plane, which the host does not know.
//
//braid:kernel
func batched(n, i, j kernel.Index, c, a, b kernel.Vol[float32], lengths []uint8, passes int) {
	var sum float32
	for k := range min(int(lengths[n]), passes) {
		sum += a.At(n, i, k) * b.At(n, k, j)
	}
	c.Set(n, i, j, sum)
}

//braid:kernel
func update(i, j kernel.Index, c, a, b matrix, alpha, beta float32, top *kernel.Max[float32]) {
	var sum float32
	for k := range a.Cols() {
		sum += a.At(i, k) * b.At(k, j)
	}
	v := max(0, float32(alpha*sum)+float32(beta*c.At(i, j)))
	c.Set(i, j, v)
	top.Add(v)
}

//braid:kernel
func triangle(i, j kernel.Index, c, a, b matrix) {
	if j > i {
		return
	}
	sum := c.At(i, j)
	for k := range a.Cols() {
		sum -= a.At(i, k) * b.At(k, j)
	}
	c.Set(i, j, sum)
}

// clipped may be launched over more rows and columns than its operands have.
//
//braid:kernel
func clipped(i, j kernel.Index, c, a, b matrix) {
	c.Set(i, j, -1)
	if i >= a.Rows() || j >= b.Cols() {
		return
	}
	var sum float32
	for k := range a.Cols() {
		sum += a.At(i, k) * b.At(k, j)
	}
	c.Set(i, j, sum)
}

// gathered checks its row before the loop.
//
//braid:kernel
func gathered(i, j kernel.Index, c, a, b matrix, rows []int32) {
	var sum float32
	for k, x := range a.Row(int(rows[i])) {
		sum += x * b.At(k, j)
	}
	c.Set(i, j, sum)
}

// twoLoops has a second loop that uses the result of the first, and then one that cannot be tiled.
//
//braid:kernel
func twoLoops(i, j kernel.Index, c, a, b matrix) {
	var mean, spread float32
	for k := range a.Cols() {
		mean += a.At(i, k) * b.At(k, j) / 16
	}
	for k := range a.Cols() {
		d := a.At(i, k)*b.At(k, j) - mean
		spread += float32(d * d)
	}
	for spread > 1 {
		spread /= 3
	}
	c.Set(i, j, mean+spread)
}

// ranked has a local array, a table and an atomic after its loop.
//
//braid:kernel
func ranked(i, j kernel.Index, c, a, b matrix, counts []int32) {
	var sum float32
	for k := range a.Cols() {
		sum += a.At(i, k) * b.At(k, j)
	}
	var bins [4]float32
	bin := int(sum*8) & 3
	bins[bin] = sum
	c.Set(i, j, bins[(i+j)&3]+[...]float32{3, 1, 4, 1}[bin])
	kernel.AtomicAdd(&counts[bin], 1)
}

// picky faults after its loop, at one index.
//
//braid:kernel
func picky(i, j kernel.Index, c, a, b matrix, row, column int) {
	var sum float32
	for k := range a.Cols() {
		sum += a.At(i, k) * b.At(k, j)
	}
	c.Set(i, j, sum/float32(100/((i-row)|(j-column))))
}

//braid:kernel
func activate(i, j kernel.Index, c matrix, bias []float32) { c.Set(i, j, max(0, c.At(i, j)+bias[j])) }

//braid:kernel
func halve(top *float32) { *top /= 2 }

//braid:kernel
func inPlace(i, j kernel.Index, c, a, b matrix) {
	for k := range a.Cols() {
		c.Set(i, j, c.At(i, j)+float32(a.At(i, k)*b.At(k, j)))
	}
}

package fft

// This file has the passes of a CPU. Each is as long as one butterfly, and has an index for each run of lines.

import (
	"math/bits"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

// largestCPURadix is the longest butterfly that nearly fits a CPU's registers.
const largestCPURadix = 8

// linesInRun is how many lines an index takes. Braid cuts a kernel with loops into chunks
// as small as one index, and those of a short transform would take longer to start than to run.
const linesInRun = 256

// cpuSteps is the [method] of a CPU.
func cpuSteps[F float](a axis) (steps []step[F]) {
	roots, fillRoots := rootTable[F](a.length)
	for i, p := range a.passes(1, cpuRadices(a.length)) {
		run := func(dst, src *braid.Array[pair[F]], d direction[F]) braid.Op {
			passOp := passOfPrimeOp[F]
			switch p.length {
			case 2, 3, 4:
				passOp = passOf2To4Op[F]
			case 5:
				passOp = passOf5Op[F]
			case 8:
				passOp = passOf8Op[F]
			}
			runs := braid.Span(0, library.CeilDiv(p.lines(), linesInRun))
			op := passOp(runs, dstOf(p, dst, p.length), srcOf(p, src, p.length), roots, cpuPass[F]{p.finder(), p.rest, d})
			if i == 0 {
				return braid.Seq(fillRoots, op)
			}
			return op
		}
		steps = append(steps, step[F]{run, p.keepsPlaces()})
	}
	return steps
}

// cpuRadices returns radices that have kernels, and whose product is n.
func cpuRadices(n int) []int {
	powerOfTwo := 1 << bits.TrailingZeros(uint(n))
	oddPrimes, _ := smallFactors(n/powerOfTwo, largestDirectPrime)
	return append(split(powerOfTwo, largestCPURadix), oddPrimes...)
}

// A cpuPass is what a kernel knows of a pass, beyond its arrays.
type cpuPass[F float] struct {
	finder    lineFinder
	rest      int // as in the pass
	direction direction[F]
}

// linesOf returns the first line of a run, and the one after its last.
func linesOf[F float](run int, src kernel.Vol[pair[F]]) (first, end int) {
	return run * linesInRun, min((run+1)*linesInRun, src.Planes()*src.Cols())
}

// transformLine takes a line through v, which is as long. The table has the roots of the whole axis.
func transformLine[F float](v []pair[F], line int, dst, src kernel.Vol[pair[F]], roots []pair[F], p *cpuPass[F]) {
	load(v, src, p.finder.inSrc(line), p.direction)
	to := p.finder.inDst(line)
	if k := p.finder.frequency(to); k > 0 {
		for r := 1; r < len(v); r++ {
			v[r] = v[r].times(roots[r*k*p.rest])
		}
	}
	butterfly(v)
	store(dst, to, v, p.direction)
}

// The radices share as few kernels as can have row loops, which only short ones do.

//braid:kernel
func passOf2To4[F float](run kernel.Index, dst, src kernel.Vol[pair[F]], roots []pair[F], p cpuPass[F]) {
	for line, end := linesOf(run, src); line < end; line++ {
		switch { // the arrays have as many rows, but the checks of each need their own proof
		case src.Rows() == 2 && dst.Rows() == 2:
			transformLine(make([]pair[F], 2), line, dst, src, roots, &p)
		case src.Rows() == 3 && dst.Rows() == 3:
			transformLine(make([]pair[F], 3), line, dst, src, roots, &p)
		case src.Rows() == 4 && dst.Rows() == 4:
			transformLine(make([]pair[F], 4), line, dst, src, roots, &p)
		}
	}
}

//braid:kernel
func passOf5[F float](run kernel.Index, dst, src kernel.Vol[pair[F]], roots []pair[F], p cpuPass[F]) {
	for line, end := linesOf(run, src); line < end; line++ {
		transformLine(make([]pair[F], 5), line, dst, src, roots, &p)
	}
}

//braid:kernel
func passOf8[F float](run kernel.Index, dst, src kernel.Vol[pair[F]], roots []pair[F], p cpuPass[F]) {
	for line, end := linesOf(run, src); line < end; line++ {
		transformLine(make([]pair[F], 8), line, dst, src, roots, &p)
	}
}

// passOfPrime is [butterfly5] with loops, for any odd length up to largestDirectPrime.
//
//braid:kernel
func passOfPrime[F float](run kernel.Index, dst, src kernel.Vol[pair[F]], roots []pair[F], p cpuPass[F]) {
	n := src.Rows()
	var sums, differences [largestDirectPrime/2 + 1]pair[F]
	for line, end := linesOf(run, src); line < end; line++ {
		from, to := p.finder.inSrc(line), p.finder.inDst(line)
		twiddleStride := p.finder.frequency(to) * p.rest
		element := func(r int) pair[F] {
			return p.direction.enter(src.At(from.plane, r, from.column)).times(roots[r*twiddleStride])
		}
		first := element(0)
		total := first
		for j := 1; j <= n/2; j++ {
			sums[j], differences[j] = butterfly2(element(j), element(n-j))
			total = total.plus(sums[j])
		}
		dst.Set(to.plane, 0, to.column, p.direction.leave(total))

		for k := 1; k <= n/2; k++ {
			cosines, sines := first, pair[F]{}
			exponent, stride := 0, k*(len(roots)/n)
			for j := 1; j <= n/2; j++ {
				exponent = sumModulo(exponent, stride, len(roots))
				cosines = cosines.plusScaled(sums[j], roots[exponent].Re)
				sines = sines.plusScaled(differences[j], -roots[exponent].Im)
			}
			result, opposite := oppositeResults(cosines, sines)
			dst.Set(to.plane, k, to.column, p.direction.leave(result))
			dst.Set(to.plane, n-k, to.column, p.direction.leave(opposite))
		}
	}
}

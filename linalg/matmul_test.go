package linalg

import (
	"math/rand/v2"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// Each build takes one of patches and strips, and a program's results must not depend on which.
func TestTheAlgorithmsOfTheCPUGiveTheSameBits(t *testing.T) {
	SkipIfGoFuses(t)
	dev, err := braid.Open("cpu")
	OK(t, err)
	defer dev.Close()
	random := rand.New(rand.NewPCG(1, 2))
	normal := func(extents ...int) *braid.Array[float32] {
		return Array(t, dev, Sequence(indices(extents...).Len(), func(int) float32 { return float32(random.NormFloat64()) }), extents...)
	}
	const planes, rows, cols, depth = 2, 7, maxStripCols + 5, 6*minPartTerms + 3
	for _, opt := range []Option{{}, {transposeA: true, accumulate: true}, {transposeB: true}} {
		rowsOfA, colsOfA := swapIf(opt.transposeA, rows, depth)
		rowsOfB, colsOfB := swapIf(opt.transposeB, depth, cols)
		first, c := normal(planes, rows, cols), normal(planes, rows, cols)
		p, err := newProduct(c, normal(planes, rowsOfA, colsOfA), normal(rowsOfB, colsOfB), opt)
		OK(t, err)
		OK(t, Run(t, dev, braid.Copy(c, first), p.byElements()))
		want := Get(t, dev, c)
		ops := []braid.Op{p.byPatches(), p.byStrips()}
		if p.hasFewRows() {
			ops = append(ops, p.byFewRows())
		}
		for _, op := range ops {
			OK(t, Run(t, dev, braid.Copy(c, first), op))
			Holds(t, dev, c, want...)
		}
	}
}

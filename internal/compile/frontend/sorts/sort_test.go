package sorts

import (
	"cmp"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

type keyed struct{ key, place int }

func TestSortsAgreeWithGoInFewComparisons(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for n := range 400 {
		x := make([]keyed, n)
		for i := range x {
			x[i] = keyed{r.IntN(1 + n/(1+n%4)), i}
		}
		comparisons := 0
		byKey := func(a, b keyed) int {
			comparisons++
			return cmp.Compare(a.key, b.key)
		}
		stable, unstable := slices.Clone(x), slices.Clone(x)
		SortStableFuncInKernel(stable, byKey)
		sortInAnyOrder(unstable, func(a, b keyed) bool { return byKey(a, b) < 0 })
		if log := bits.Len(uint(n)); comparisons > n*log*(log+2) {
			t.Errorf("sorting %d elements in both ways took %d comparisons", n, comparisons)
		}

		slices.SortStableFunc(x, byKey)
		if !slices.Equal(stable, x) {
			t.Fatalf("the stable sort gives %v, want %v", stable, x)
		}
		if !slices.IsSortedFunc(unstable, byKey) {
			t.Fatalf("the unstable sort gives %v", unstable)
		}
		slices.SortFunc(unstable, func(a, b keyed) int { return cmp.Or(a.key-b.key, a.place-b.place) })
		if !slices.Equal(unstable, x) {
			t.Fatalf("the unstable sort of %d elements loses some", n)
		}
	}
}

// Package adds has kernels that call Add on reductions in memory. Those in this file are refused.
package adds

import "github.com/braid-gpu/braid/kernel"

type (
	sums  = []kernel.Sum[int]
	table = kernel.Mat[kernel.Sum[int]]
	tally struct {
		kernel.Sum[int]
		least kernel.Min[int]
		most  kernel.Max[int]
		all   kernel.All
		any   kernel.Any
		best  kernel.Reduce[best]
	}
	best   int
	arrays struct{ groups sums }
)

func (best) Identity() best        { return 0 }
func (b best) Combine(c best) best { return max(b, c) }

//braid:kernel
func remainder(i kernel.Index, groups sums) {
	groups[i%4].Add(1) // want several indices may call Add on one kernel.Sum[int] in groups … kernel.AtomicAdd … take a *kernel.Sum[int]
}

//braid:kernel
func quotient(i kernel.Index, groups sums) { groups[i/4].Add(1) } // want several indices

//braid:kernel
func subtracted(i kernel.Index, groups sums) { groups[i-i/4*4].Add(1) } // want several indices

//braid:kernel
func narrowed(i kernel.Index, groups sums) { groups[uint8(i)].Add(1) } // want several indices

//braid:kernel
func clamped(i kernel.Index, groups sums) { groups[min(i, 9)].Add(1) } // want several indices

//braid:kernel
func constant(i kernel.Index, groups sums) { groups[0].Add(i) } // want several indices

//braid:kernel
func argument(i kernel.Index, groups sums, n int) { groups[n].Add(i) } // want several indices

//braid:kernel
func keyed(i kernel.Index, groups sums, keys []int) { groups[keys[i]].Add(1) } // want several indices

//braid:kernel
func moved(i kernel.Index, groups sums, by []int) { groups[i+by[i]].Add(1) } // want several indices

//braid:kernel
func everyElement(i kernel.Index, groups sums) {
	for k := range groups {
		groups[k].Add(i) // want several indices
	}
}

//braid:kernel
func window(i kernel.Index, groups sums) {
	for k := range 3 {
		groups[2*i+k].Add(1) // want several indices
	}
}

//braid:kernel
func perhapsNext(i kernel.Index, groups sums, x []int) {
	k := i
	if x[i] > 0 {
		k++
	}
	groups[k].Add(1) // want several indices
}

//braid:kernel
func neighbour(i kernel.Index, groups sums) {
	groups[i].Add(1)
	groups[i+1].Add(1) // want several indices
}

//braid:kernel
func mirrored(i, j kernel.Index, m table) {
	m.Row(i)[j].Add(1)
	m.Row(j)[i].Add(1) // want several indices
}

//braid:kernel
func rows(i, j kernel.Index, groups sums) { groups[i].Add(j) } // want several indices

//braid:kernel
func diagonals(i, j kernel.Index, groups sums) { groups[i+j].Add(1) } // want several indices

//braid:kernel
func columns(i, j kernel.Index, m table) { m.Row(0)[j].Add(i) } // want several indices … in m

//braid:kernel
func planes(i, j, k kernel.Index, v kernel.Vol[kernel.Sum[int]]) { v.Plane(i).Row(j)[k&1].Add(1) } // want several indices

//braid:kernel
func embedded(i kernel.Index, t *tally) { t.Add(i) } // want several indices … in t

//braid:kernel
func least(i kernel.Index, t *tally) { t.least.Add(i) } // want kernel.AtomicMin

//braid:kernel
func most(i kernel.Index, t []tally) { t[i&7].most.Add(i) } // want kernel.AtomicMax

//braid:kernel
func all(i kernel.Index, t *tally) { t.all.Add(i > 0) } // want kernel.AtomicAnd

//braid:kernel
func some(i kernel.Index, t *tally) { t.any.Add(i > 0) } // want kernel.AtomicOr

//braid:kernel
func custom(i kernel.Index, t *tally) { t.best.Add(best(i)) } // want one index for each element

//braid:kernel
func array(i kernel.Index, groups *[4]kernel.Sum[int]) { groups[i].Add(1); groups[0].Add(1) } // want several indices

//braid:kernel
func field(i kernel.Index, a arrays) { a.groups[i%4].Add(1) } // want in a.groups

func count(s *kernel.Sum[int]) { s.Add(1) } // want several indices

//braid:kernel
func helper(i kernel.Index, groups sums) { count(&groups[i%4]) }

//braid:kernel
func methodValue(i kernel.Index, groups sums) {
	add := groups[i%4].Add
	add(1) // want several indices
}

//braid:kernel
func localOrNot(i kernel.Index, groups sums) {
	var own kernel.Sum[int]
	s := &own
	if i > 5 {
		s = &groups[0]
	}
	s.Add(1) // want several indices
}

//braid:kernel
func generic[T float32 | float64](i kernel.Index, groups []kernel.Sum[T]) { groups[i%4].Add(1) } // want several indices

//braid:kernel
func eitherOfTwo(i kernel.Index, groups sums) {
	if i == 0 || i == 1 {
		groups[0].Add(1) // want several indices
	}
}

//braid:kernel
func wholeBlock(t kernel.Thread, s *kernel.Shared[kernel.Sum[int]]) { s.Data.Add(1) } // want several threads … in s

//braid:kernel
func lanes(t kernel.Thread, s *kernel.Shared[[32]kernel.Sum[int]]) { s.Data[t.Lane()].Add(1) } // want several threads

//braid:kernel
func blocks(t kernel.Thread, groups sums) { groups[t.Block().X].Add(1) } // want several threads

//braid:kernel
func ranks(t kernel.Thread, groups sums) { groups[t.Rank()].Add(1) } // want several threads

//braid:kernel
func gridRows(t kernel.Thread, groups sums) { groups[t.Global().X].Add(t.Global().Y) } // want several threads

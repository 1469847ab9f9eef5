// Package sorts has the sorting functions that kernels get in place of those of package slices,
// which are recursive. The frontend adds all that follows the import to that package's source.
//
// This file has the sorts that have only one right result, and so may take other steps than Go's.
// Those that must follow Go's steps are in quicksort.go.
package sorts

import "cmp"

// Go sorts up to so many elements by insertion.
const (
	longestInsertion       = 12
	longestStableInsertion = 20
)

// SortInKernel stands for slices.Sort of integers or strings, where equal elements cannot be told apart.
func SortInKernel[S ~[]E, E cmp.Ordered](x S) { sortInAnyOrder(x, cmp.Less[E]) }

// SortStableFuncInKernel stands for slices.SortStableFunc.
func SortStableFuncInKernel[S ~[]E, E any](x S, compare func(a, b E) int) {
	less := func(a, b E) bool { return compare(a, b) < 0 }
	if len(x) <= longestStableInsertion {
		sortByInsertion(x, less)
	} else {
		sortByMerging(x, less)
	}
}

func sortInAnyOrder[E any](x []E, less func(a, b E) bool) {
	if len(x) <= longestInsertion {
		sortByInsertion(x, less)
	} else {
		sortByHeap(x, less)
	}
}

// sortByInsertion has an inner loop whose bounds do not depend on the outer one. For
// a constant length both can then be unrolled, and the elements can live in registers.
func sortByInsertion[E any](x []E, less func(a, b E) bool) {
	for next := 1; next < len(x); next++ {
		at := next // where the element that is being inserted has got to
		for j := len(x) - 1; j > 0; j-- {
			if j <= next && j == at && less(x[j], x[j-1]) {
				x[j], x[j-1] = x[j-1], x[j]
				at--
			}
		}
	}
}

// sortByHeap makes x a heap with its greatest element first, and then takes that off until none is left.
func sortByHeap[E any](x []E, less func(a, b E) bool) {
	for parent := len(x)/2 - 1; parent >= 0; parent-- {
		sinkInHeap(x, parent, less)
	}
	for last := len(x) - 1; last > 0; last-- {
		x[0], x[last] = x[last], x[0]
		sinkInHeap(x[:last], 0, less)
	}
}

// sinkInHeap moves an element down until neither of its children is greater.
func sinkInHeap[E any](heap []E, parent int, less func(a, b E) bool) {
	for {
		greatest := parent
		for child := 2*parent + 1; child < min(2*parent+3, len(heap)); child++ {
			if less(heap[greatest], heap[child]) {
				greatest = child
			}
		}
		if greatest == parent {
			return
		}
		heap[parent], heap[greatest] = heap[greatest], heap[parent]
		parent = greatest
	}
}

// sortByMerging is a stable merge sort that needs neither a buffer nor a stack, and takes n log² n steps.
//
// Each round starts with blocks of some width that consist of two sorted runs. Splitting such a
// block leaves two of half the width, each again of two runs, and so on until all is in order.
func sortByMerging[E any](x []E, less func(a, b E) bool) {
	for sorted := 1; sorted < len(x); sorted *= 2 {
		for half := sorted; half > 0; half /= 2 {
			for start := 0; start+half < len(x); start += 2 * half {
				splitRuns(x[start:min(start+2*half, len(x))], half, less)
			}
		}
	}
}

// splitRuns takes a block of two sorted runs, and moves its n least elements to the front:
//
//	1 4 6 7 | 2 3 5 8    becomes, for n = 4,    1 4 | 2 3    6 7 | 5 8
func splitRuns[E any](block []E, n int, less func(a, b E) bool) {
	second := 1 // the start of the second run
	for second < len(block) && !less(block[second], block[second-1]) {
		second++
	}
	if second == len(block) {
		return
	}

	// Find how many of the n come from the first run. Of equal elements, those go first.
	low, high := max(0, n-(len(block)-second)), min(n, second)
	for low < high {
		taken := (low + high) / 2
		if less(block[second+n-taken-1], block[taken]) {
			high = taken
		} else {
			low = taken + 1
		}
	}

	// Three reversals exchange the rest of the first run with the start of the second.
	end := second + n - low
	reverseRun(block[low:second])
	reverseRun(block[second:end])
	reverseRun(block[low:end])
}

func reverseRun[E any](x []E) {
	for i := range len(x) / 2 {
		j := len(x) - 1 - i
		x[i], x[j] = x[j], x[i]
	}
}

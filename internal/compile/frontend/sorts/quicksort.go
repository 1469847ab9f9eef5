//go:build ignore

// This file compiles only as a part of package slices, to which the frontend adds it.
//
// Go's unstable sort decides the order of equal elements, and a kernel must give the same. So it
// uses the steps of Go's own pattern-defeating quicksort, which are the functions whose names end
// with CmpFunc, in Go's order. Only the recursion is replaced, by a stack.

package slices

import "cmp"

// SortFloatsInKernel stands for slices.Sort of floats, where −0 and +0 are equal but can be told apart.
func SortFloatsInKernel[S ~[]E, E cmp.Ordered](x S) {
	SortFuncInKernel(x, func(a, b E) int {
		if cmp.Less(a, b) {
			return -1
		}
		return 0 // a sort asks only whether the result is negative
	})
}

// SortFuncInKernel stands for slices.SortFunc.
func SortFuncInKernel[S ~[]E, E any](x S, compare func(a, b E) int) {
	if liesInShortArray(x) || len(x) <= longestInsertion {
		sortByInsertion(x, func(a, b E) bool { return compare(a, b) < 0 })
	} else {
		quicksort(x, compare)
	}
}

// liesInShortArray is a constant that the frontend supplies. It spares the code and the stack of
// quicksort where the length of x varies, but x is part of a local array that has too few elements to need them.
func liesInShortArray[E any](x []E) bool { return false }

// An unsortedPart is a part of a slice that has yet to be sorted.
type unsortedPart struct {
	start, end int
	chances    int8 // how many more splits may be uneven, before a heap takes over
	wasUneven  bool // the split that left it was
	wasMixed   bool // that split had to move elements
}

// maxWaitingParts is enough for 2³⁵ elements, since a part waits only while one of at most its size is sorted.
const maxWaitingParts = 32

func quicksort[E any](x []E, compare func(a, b E) int) {
	var waiting [maxWaitingParts]unsortedPart
	waiting[0].end = len(x)
	for n := len(x); n > 0; n /= 2 {
		waiting[0].chances++
	}
	for count := 1; count > 0; {
		count--
		shorter, longer := splitPart(x, waiting[count], compare)
		if longer.start < longer.end {
			waiting[count] = longer
			count++
		}
		if shorter.start < shorter.end {
			waiting[count] = shorter
			count++
		}
	}
}

// splitPart sorts a part, or else divides it at a pivot. It returns what is left to sort.
func splitPart[E any](x []E, part unsortedPart, compare func(a, b E) int) (shorter, longer unsortedPart) {
	start, end := part.start, part.end
	switch {
	case end-start <= longestInsertion:
		insertionSortCmpFunc(x, start, end, compare)
		return shorter, longer
	case part.chances == 0:
		heapSortCmpFunc(x, start, end, compare)
		return shorter, longer
	case part.wasUneven:
		breakPatternsCmpFunc(x, start, end, compare)
		part.chances--
	}

	pivot, trend := choosePivotCmpFunc(x, start, end, compare)
	if trend == decreasingHint {
		reverseRangeCmpFunc(x, start, end, compare)
		pivot = start + end - 1 - pivot
	}
	seemsSorted := trend != unknownHint && !part.wasUneven && !part.wasMixed
	if seemsSorted && partialInsertionSortCmpFunc(x, start, end, compare) {
		return shorter, longer
	}
	pivotIsLeast := start > 0 && compare(x[start-1], x[pivot]) >= 0
	if pivotIsLeast {
		part.start = partitionEqualCmpFunc(x, start, end, pivot, compare)
		return shorter, part
	}

	middle, wasInOrder := partitionCmpFunc(x, start, end, pivot, compare)
	shorter = unsortedPart{start: start, end: middle, chances: part.chances}
	longer = unsortedPart{start: middle + 1, end: end, chances: part.chances}
	if middle-start >= end-middle {
		shorter, longer = longer, shorter
	}
	longer.wasUneven = min(middle-start, end-middle) < (end-start)/8
	longer.wasMixed = !wasInOrder
	return shorter, longer
}

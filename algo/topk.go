package algo

// This file finds the k largest of each row, and reads a long row only once.
//
// It cuts the row into groups of neighbours, and finds the best key of each. The k best keys all lie in the k groups
// whose best are the best, since any other key has k ahead of it. That leaves two searches in far shorter rows. For k = 2:
//
//	row                 3 1 4 | 1 5 9 | 2 6 5 | 8 9 7 | 9 3 2
//	best of groups          4 |     9 |     6 |     9 |     9       the first search chooses groups 1 and 3
//	candidates                  1 5 9           8 9 7               the second finds the two nines
//
// Groups and candidates stay in the order of the row, so ties go to the lower index throughout.

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

// TopK returns an op that finds the k largest elements of each row of src, which lies along its last dimension.
// It puts them in values, largest first, and their positions in the row in indices. Of equal elements the
// earlier comes first, and a NaN is less than any number.
//
// Values and indices must have the shape of src, except that their last extent is k, which may not exceed that of src.
func TopK[T kernel.Number](values *braid.Array[T], indices *braid.Array[int], src *braid.Array[T]) braid.Op {
	return topK(values, indices, src).Named("algo.TopK")
}

func topK[T kernel.Number](values *braid.Array[T], indices *braid.Array[int], src *braid.Array[T]) braid.Op {
	if err := cmp.Or(library.Check("values", values), library.Check("indices", indices), library.Check("src", src)); err != nil {
		return braid.Fail(err)
	}
	_, k := rowsAndColumns(values)
	_, cols := rowsAndColumns(src)
	switch {
	case !slices.Equal(values.Shape(), indices.Shape()):
		return library.Invalid("values has shape %s and indices has %s", library.ShapeOf(values), library.ShapeOf(indices))
	case !slices.Equal(outerExtents(values), outerExtents(src)):
		return library.Invalid("values has shape %s and src has %s, which may differ only in the last extent", library.ShapeOf(values), library.ShapeOf(src))
	case k > cols:
		return library.Invalid("values has room for the %d largest, and a row of src has only %d elements", k, cols)
	case values.Len() == 0:
		return library.Touch(values, indices)
	}
	positions := library.Scratch[uint64](rowsAndColumns(values))
	in, load := library.Packed(src)
	out, store := library.Output(values, library.Overlap(values, in))
	return braid.Seq(
		load,
		findLargest(positions, rowsOf(in)),
		gatherOp(positions.Range(), rowsOf(out), rowsOf(in), positions),
		store,
		braid.Copy(indices, braid.Reinterpret[int](positions).Reshape(indices.Shape()...)),
	)
}

// outerExtents returns all the extents of an array but the last.
func outerExtents[T any](a *braid.Array[T]) []int {
	shape := a.Shape()
	return shape[:max(len(shape)-1, 0)]
}

// findLargest is findFirst for the numbers of a matrix without gaps, in descending order.
func findLargest[T kernel.Number](positions *braid.Array[uint64], numbers *braid.Array[T]) braid.Op {
	if sizeOf[T]() == 8 {
		return findFirstOfInput(positions, braid.Reinterpret[uint64](numbers), orderOf[uint64, T]().reversed())
	}
	words, load, _ := asWords(numbers)
	return braid.Seq(load, findFirstOfInput(positions, words, orderOf[uint32, T]().reversed()))
}

// Sorting whole rows takes fewer launches than searching by groups, but more work for each key.
const (
	longestSortedRow      = 256     // of the searches within another, and of an input with few keys
	longestSortedInputRow = 32      // of an input with many keys
	mostKeysOfSmallInput  = 1 << 16 // for which the launches cost more than the work
	shortestGroup         = 4
)

// findFirstOfInput is findFirst for the user's own rows. They have the most keys, so groups pay off in shorter rows.
func findFirstOfInput[K word](positions *braid.Array[uint64], keys *braid.Array[K], o order[K]) braid.Op {
	_, cols := rowsAndColumns(keys)
	if cols > longestSortedInputRow && keys.Len() > mostKeysOfSmallInput {
		return findFirstByGroups(positions, keys, o)
	}
	return findFirst(positions, keys, o)
}

// findFirst returns the op that finds the keys which would come first if each row were sorted by o.
// It puts their columns, in that order, in the same row of positions.
func findFirst[K word](positions *braid.Array[uint64], keys *braid.Array[K], o order[K]) braid.Op {
	if _, cols := rowsAndColumns(keys); cols <= longestSortedRow {
		return findFirstBySorting(positions, keys, o)
	}
	return findFirstByGroups(positions, keys, o)
}

// findFirstByGroups sorts after all if so many keys are wanted that a group would have too few.
func findFirstByGroups[K word](positions *braid.Array[uint64], keys *braid.Array[K], o order[K]) braid.Op {
	rows, k := rowsAndColumns(positions)
	_, cols := rowsAndColumns(keys)
	group := 1 << (bits.Len(uint(cols/k)) / 2) // near √(cols/k), which makes the two searches equally long
	if group < shortestGroup {
		return findFirstBySorting(positions, keys, o)
	}
	best := library.Scratch[K](rows, library.CeilDiv(cols, group))
	chosen := library.Scratch[uint64](rows, k)
	candidates := library.Scratch[K](rows, k, group)
	return braid.Seq(
		bestOfGroupsOp(best.Range(), best, keys, o, group),
		findFirst(chosen, best, orderOfRanks[K]()),
		newSorter(chosen, noPayloads(), orderOfRanks[uint64](), library.All()).sort(),
		rankCandidatesOp(candidates.Range(), candidates, keys, o, chosen),
		findFirst(positions, candidates.Reshape(rows, -1), orderOfRanks[K]()),
		locateCandidatesOp(positions.Range(), positions, chosen, uint64(group)),
	)
}

func findFirstBySorting[K word](positions *braid.Array[uint64], keys *braid.Array[K], o order[K]) braid.Op {
	sorted, load := library.Saved(keys)
	all := library.Scratch[uint64](keys.Shape()...)
	return braid.Seq(
		load,
		numberColumnsOp(all.Range(), all),
		newSorter(sorted, all, o, library.All()).sort(),
		braid.Copy(positions, all.View(positions.Range())),
	)
}

// bestOfGroups finds the least rank of each group.
//
//braid:kernel
func bestOfGroups[K word](row, i kernel.Index, best, keys kernel.Mat[K], o order[K], group int) {
	least := ^K(0)
	for _, key := range keys.Row(row)[i*group : min((i+1)*group, keys.Cols())] {
		least = min(least, o.rank(key))
	}
	best.Set(row, i, least)
}

// rankCandidates pads a short last group with the greatest rank. That is never found, since k real keys come before it.
//
//braid:kernel
func rankCandidates[K word](row, i, j kernel.Index, candidates kernel.Vol[K], keys kernel.Mat[K], o order[K], chosen kernel.Mat[uint64]) {
	rank := ^K(0)
	if position := int(chosen.At(row, i))*candidates.Cols() + j; position < keys.Cols() {
		rank = o.rank(keys.At(row, position))
	}
	candidates.Set(row, i, j, rank)
}

// locateCandidates turns positions among the candidates into those in the row.
//
//braid:kernel
func locateCandidates(row, j kernel.Index, positions, chosen kernel.Mat[uint64], group uint64) {
	candidate := positions.At(row, j)
	positions.Set(row, j, chosen.At(row, int(candidate/group))*group+candidate%group)
}

package algo

// This file checks the arguments of a sort, and turns them into the words that its kernels move.

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

// Sort returns an op that sorts keys in ascending order. If they have several dimensions, it sorts each row,
// which lies along the last, by itself. It needs temporary memory for a copy of the keys,
// and for counters: about half a byte for each key on a GPU, and up to 8 if rows are short.
func Sort[K kernel.Number](keys *braid.Array[K]) braid.Op {
	return sortKeys(keys, library.All()).Named("algo.Sort")
}

// SortByKey is [Sort], and moves each element of values along with its key. The arrays must have one shape.
// Values with equal keys keep their order.
func SortByKey[K kernel.Number, V any](keys *braid.Array[K], values *braid.Array[V]) braid.Op {
	return sortPairs(keys, values, library.All()).Named("algo.SortByKey")
}

// SortPrefix is [Sort] for the first keys of a vector, as many as the one element of count says when the op starts.
// The rest stay as they are. A count that is negative or above keys.Len() is a [*braid.Fault].
func SortPrefix[K kernel.Number, C kernel.Integer](keys *braid.Array[K], count *braid.Array[C]) braid.Op {
	return sortKeys(keys, library.CountOf("count", count, keys.Len())).Named("algo.SortPrefix")
}

// SortPrefixByKey is to [SortByKey] what [SortPrefix] is to [Sort].
func SortPrefixByKey[K kernel.Number, V any, C kernel.Integer](keys *braid.Array[K], values *braid.Array[V], count *braid.Array[C]) braid.Op {
	return sortPairs(keys, values, library.CountOf("count", count, keys.Len())).Named("algo.SortPrefixByKey")
}

// checkKeys returns an error unless a sort can take the keys.
func checkKeys[K kernel.Number](keys *braid.Array[K], count library.Count) error {
	if err := library.Check("keys", keys); err != nil {
		return err
	}
	if !count.IsAll() && len(keys.Shape()) > 1 {
		return errs.Invalid("keys must be a vector, and has shape %s", library.ShapeOf(keys))
	}
	return nil
}

func sortKeys[K kernel.Number](keys *braid.Array[K], count library.Count) braid.Op {
	if err := checkKeys(keys, count); err != nil {
		return braid.Fail(err)
	}
	return braid.Seq(count.Load, sortWith(keys, noPayloads(), count))
}

func sortPairs[K kernel.Number, V any](keys *braid.Array[K], values *braid.Array[V], count library.Count) braid.Op {
	if err := cmp.Or(checkKeys(keys, count), library.Check("values", values)); err != nil {
		return braid.Fail(err)
	}
	if !slices.Equal(keys.Shape(), values.Shape()) {
		return library.Invalid("keys has shape %s and values has %s", library.ShapeOf(keys), library.ShapeOf(values))
	}
	movesDirectly := isNumber[V]() && !library.Overlap(keys, values)
	_, cols := rowsAndColumns(keys)
	var sort braid.Op
	switch {
	case movesDirectly && sizeOf[V]() == 4:
		sort = sortWithValues(keys, braid.Reinterpret[uint32](values), count)
	case movesDirectly && sizeOf[V]() == 8:
		sort = sortWithValues(keys, braid.Reinterpret[uint64](values), count)
	case cols <= math.MaxUint32:
		sort = sortWithPositions[uint32](keys, values, count)
	default:
		sort = sortWithPositions[uint64](keys, values, count)
	}
	return braid.Seq(count.Load, sort)
}

// isNumber reports whether a type is an integer or a float.
func isNumber[T any]() bool {
	zero := reflect.Zero(reflect.TypeFor[T]())
	return zero.CanInt() || zero.CanUint() || zero.CanFloat()
}

// noPayloads returns the empty matrix that a sort of keys alone has as its payloads.
// A payload is what moves along with a key: the bits of its value, or its position.
func noPayloads() *braid.Array[uint32] { return library.Scratch[uint32](0, 0) }

// sortWithValues sorts keys with values that fit a word, and so can move along in every pass.
func sortWithValues[K kernel.Number, P word](keys *braid.Array[K], values *braid.Array[P], count library.Count) braid.Op {
	packed, load, store := library.InPlace(values)
	return braid.Seq(load, sortWith(keys, rowsOf(packed), count), store)
}

// sortWithPositions sorts keys with the positions of their values as payloads, and then moves each value once.
func sortWithPositions[P word, K kernel.Number, V any](keys *braid.Array[K], values *braid.Array[V], count library.Count) braid.Op {
	rows, cols := rowsAndColumns(keys)
	counted := braid.Box(braid.Span(0, rows), count.Range(cols))
	positions := library.Scratch[P](rows, cols)
	saved, save := library.Saved(values)
	out, store := library.Output(values, false)
	return braid.Seq(
		save,
		numberColumnsOp(counted, positions),
		sortWith(keys, positions, count),
		gatherOp(counted, rowsOf(out), rowsOf(saved), positions),
		store,
	)
}

//braid:kernel
func numberColumns[P word](row, j kernel.Index, positions kernel.Mat[P]) {
	positions.Set(row, j, P(j))
}

//braid:kernel
func gather[T any, P word](row, j kernel.Index, dst, src kernel.Mat[T], positions kernel.Mat[P]) {
	dst.Set(row, j, src.At(row, int(positions.At(row, j))))
}

// sortWith sorts valid keys, with a matrix of payloads that has no gaps.
func sortWith[K kernel.Number, P word](keys *braid.Array[K], payloads *braid.Array[P], count library.Count) braid.Op {
	if sizeOf[K]() == 8 {
		packed, load, store := library.InPlace(braid.Reinterpret[uint64](keys))
		return braid.Seq(load, newSorter(rowsOf(packed), payloads, orderOf[uint64, K](), count).sort(), store)
	}
	words, load, store := asWords(keys)
	s := newSorter(rowsOf(words), payloads, orderOf[uint32, K](), count)
	s.keyBytes = sizeOf[K]()
	return braid.Seq(load, s.sort(), store)
}

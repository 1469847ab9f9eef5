// Package scan computes prefix sums on a device.
//
// Integer sums wrap. Float sums are grouped in a fixed tree, so they may round
// differently from a loop's, but have the same bits on every device. As in a loop,
// adding a value that is not negative never lowers the sum, and adding zero leaves
// it as it is. So the sums of weights can be searched, to draw samples.
package scan

//go:generate go tool braid gen
//braid:nosource

import (
	"cmp"
	"reflect"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

// Inclusive returns an op that sets dst[i] to src[0] + … + src[i].
//
// The arrays must have as many elements as each other, and are taken in row-major order. They may
// overlap. The op needs temporary memory for at most a fifteenth of the elements, and for a copy of
// each array that has gaps, and of src if it overlaps dst without being the same.
func Inclusive[T kernel.Number](dst, src *braid.Array[T]) braid.Op {
	return scan(dst, src, library.All(), true).Named("scan.Inclusive")
}

// Exclusive is like [Inclusive], but leaves out src[i], so dst[0] is 0.
func Exclusive[T kernel.Number](dst, src *braid.Array[T]) braid.Op {
	return scan(dst, src, library.All(), false).Named("scan.Exclusive")
}

// InclusivePrefix is [Inclusive] for the first elements, as many as the one element of count says when
// the op starts. The rest of dst stays as it is. A count that is negative or above src.Len() is a [*braid.Fault].
func InclusivePrefix[T kernel.Number, C kernel.Integer](dst, src *braid.Array[T], count *braid.Array[C]) braid.Op {
	return scan(dst, src, library.CountOf("count", count, src.Len()), true).Named("scan.InclusivePrefix")
}

// ExclusivePrefix is to [Exclusive] what [InclusivePrefix] is to [Inclusive].
func ExclusivePrefix[T kernel.Number, C kernel.Integer](dst, src *braid.Array[T], count *braid.Array[C]) braid.Op {
	return scan(dst, src, library.CountOf("count", count, src.Len()), false).Named("scan.ExclusivePrefix")
}

// A summand is a type for which the kernels are compiled. Any other number adds like the one of these that has its bits.
type summand interface {
	uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func scan[T kernel.Number](dst, src *braid.Array[T], count library.Count, inclusive bool) braid.Op {
	if err := cmp.Or(library.Check("dst", dst), library.Check("src", src)); err != nil {
		return braid.Fail(err)
	}
	if dst.Len() != src.Len() {
		return library.Invalid("dst has %d elements and src has %d", dst.Len(), src.Len())
	}
	switch t := reflect.TypeFor[T](); {
	case t.Kind() == reflect.Float32:
		return scanAs[float32](dst, src, count, inclusive)
	case t.Kind() == reflect.Float64:
		return scanAs[float64](dst, src, count, inclusive)
	case t.Size() == 1:
		return scanAs[uint8](dst, src, count, inclusive)
	case t.Size() == 2:
		return scanAs[uint16](dst, src, count, inclusive)
	case t.Size() == 4:
		return scanAs[uint32](dst, src, count, inclusive)
	}
	return scanAs[uint64](dst, src, count, inclusive)
}

// scanAs scans valid arrays as the summands that have their bits.
func scanAs[S summand, T kernel.Number](dst, src *braid.Array[T], count library.Count, inclusive bool) braid.Op {
	to, from := braid.Reinterpret[S](dst), braid.Reinterpret[S](src)
	out, loadDst, store := library.PartialOutput(to)
	if count.IsAll() { // so none of the old elements remains
		loadDst = braid.Op{}
	}
	in, loadSrc := library.SameOrApart(from, out)
	sums := byRuns(out, in, count, inclusive)
	if in.Len() > tileThreads { // fewer take only three kernels, which can join a persistent loop
		sums = library.ByDevice(byTiles(out, in, count, inclusive), sums)
	}
	return braid.Seq(count.Load, loadSrc, loadDst, sums, store)
}

// Package fft computes discrete Fourier transforms on a device, of any length and in any of an array's dimensions.
//
// The convention is NumPy's. Along a dimension of n elements,
//
//	Forward:  dst[k] =       Σ src[j]·exp(−2πi·jk/n)
//	Inverse:  dst[j] = 1/n · Σ src[k]·exp(+2πi·jk/n)
//
// The time grows as n log n for every n, and is least if n has only small prime factors.
// The error grows more slowly than log n. An op gives the same bits on every run, but not on every device.
//
// The arrays may be views with gaps, and may overlap in any way: the result is as if src had been read first.
// Apart from such an overlap, src is left as it is. The ops keep no state and never involve the host,
// so they fit in graphs and device loops. For lengths with only small prime factors,
// they mostly take temporary memory of at most twice the size of the data.
package fft

//go:generate go tool braid gen
//braid:nosource

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/library"
)

// Complex is the set of types that a spectrum can have.
type Complex interface{ ~complex64 | ~complex128 }

// Float is the set of types that real data can have.
type Float interface{ ~float32 | ~float64 }

// Forward returns an op that sets dst to the Fourier transform of src, which must have the same shape.
// It transforms all dimensions, unless [Axes] names some.
func Forward[T Complex](dst, src *braid.Array[T], opts ...Option) braid.Op {
	return transformComplex(dst, src, false, opts).Named("fft.Forward")
}

// Inverse returns an op that undoes [Forward] with the same options. So it divides by the product of the extents that it transforms.
func Inverse[T Complex](dst, src *braid.Array[T], opts ...Option) braid.Op {
	return transformComplex(dst, src, true, opts).Named("fft.Inverse")
}

// ForwardReal is [Forward] for real data, like NumPy's rfftn. Half of the result would mirror
// the rest, so where src has the extent n in the last of the transformed dimensions, dst has n/2+1.
//
// The precisions must match: complex64 goes with float32, and complex128 with float64.
func ForwardReal[C Complex, F Float](dst *braid.Array[C], src *braid.Array[F], opts ...Option) braid.Op {
	dimensions, err := checkReal("dst", dst, "src", src, opts)
	var op braid.Op
	switch {
	case err != nil:
		op = braid.Fail(err)
	case src.Len() == 0:
		op = braid.Seq(library.Touch(dst, src), braid.Fill(dst, 0)) // a sum of no terms
	case hasSingleParts[C]():
		op = forwardReal(pairsOf[float32](dst), braid.Reinterpret[float32](src), dimensions)
	default:
		op = forwardReal(pairsOf[float64](dst), braid.Reinterpret[float64](src), dimensions)
	}
	return op.Named("fft.ForwardReal")
}

// InverseReal returns an op that undoes [ForwardReal] with the same options, like NumPy's irfftn.
// The shape of dst says whether n is even or odd.
//
// It transforms the halved dimension last. By then the elements at 0, and at n/2 if n is even,
// are real if src is the spectrum of real data. Their imaginary parts are ignored.
func InverseReal[F Float, C Complex](dst *braid.Array[F], src *braid.Array[C], opts ...Option) braid.Op {
	dimensions, err := checkReal("src", src, "dst", dst, opts)
	var op braid.Op
	switch {
	case err != nil:
		op = braid.Fail(err)
	case dst.Len() == 0:
		op = library.Touch(dst, src)
	case hasSingleParts[C]():
		op = inverseReal(braid.Reinterpret[float32](dst), pairsOf[float32](src), dimensions)
	default:
		op = inverseReal(braid.Reinterpret[float64](dst), pairsOf[float64](src), dimensions)
	}
	return op.Named("fft.InverseReal")
}

func hasSingleParts[C Complex]() bool { return reflect.TypeFor[C]().Kind() == reflect.Complex64 }

func pairsOf[F float, C Complex](a *braid.Array[C]) *braid.Array[pair[F]] {
	return braid.Reinterpret[pair[F]](a)
}

// maxElements is far more than any device holds, but a Temp may claim more. The sizes of its scratch could then overflow.
const maxElements = 1 << 48

// check returns an error, which names an argument, unless a transform can take its array.
func check[T Complex | Float](name string, a *braid.Array[T]) error {
	if a.Len() > maxElements {
		return errs.Invalid("%s has %d elements, and a transform takes at most %d", name, a.Len(), maxElements)
	}
	return library.Check(name, a)
}

func transformComplex[T Complex](dst, src *braid.Array[T], isInverse bool, opts []Option) braid.Op {
	if err := cmp.Or(check("dst", dst), check("src", src)); err != nil {
		return braid.Fail(err)
	}
	if !slices.Equal(dst.Shape(), src.Shape()) {
		return library.Invalid("dst is %s and src is %s", library.ShapeOf(dst), library.ShapeOf(src))
	}
	dimensions, err := dimensionsOf(len(src.Shape()), opts)
	switch {
	case err != nil:
		return braid.Fail(err)
	case src.Len() == 0:
		return library.Touch(dst, src)
	case hasSingleParts[T]():
		return transformPairs(pairsOf[float32](dst), pairsOf[float32](src), dimensions, isInverse)
	}
	return transformPairs(pairsOf[float64](dst), pairsOf[float64](src), dimensions, isInverse)
}

// checkReal checks the arguments of a transform of real data, which have some names. It returns the dimensions to transform.
func checkReal[C Complex, F Float](spectrumName string, spectrum *braid.Array[C], samplesName string, samples *braid.Array[F], opts []Option) ([]int, error) {
	if err := cmp.Or(check(spectrumName, spectrum), check(samplesName, samples)); err != nil {
		return nil, err
	}
	if c, f := reflect.TypeFor[C](), reflect.TypeFor[F](); c.Size() != 2*f.Size() {
		return nil, errs.Invalid("%s has %v and %s has %v; complex64 goes with float32, and complex128 with float64", spectrumName, c, samplesName, f)
	}
	dimensions, err := dimensionsOf(len(samples.Shape()), opts)
	if err != nil {
		return nil, err
	}
	if len(dimensions) == 0 {
		return nil, errs.Invalid("a transform of real data needs an axis to halve")
	}
	want := samples.Shape()
	halved := dimensions[len(dimensions)-1]
	want[halved] = want[halved]/2 + 1
	if !slices.Equal(spectrum.Shape(), want) {
		return nil, errs.Invalid("%s is %s and %s is %s; %[1]s must have the extent %[5]d in dimension %[6]d, and be like %[3]s in any other",
			spectrumName, library.ShapeOf(spectrum), samplesName, library.ShapeOf(samples), want[halved], halved)
	}
	return dimensions, nil
}

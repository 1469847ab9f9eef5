// Package row is what the row loops in generated files call. It is not for people.
//
// A row loop is a kernel's IR, printed as Go that runs a whole row of indices:
//
//	func _scaleRow(r *row.State, j, end int) int {
//		v0 := r.Args[0].Address
//		v1 := *row.At[float32](r.Args[1].Address)
//		for ; j < end; j++ {
//			*row.At[float32](v0 + j*4) = float32(*row.At[float32](v0 + j*4) * v1)
//		}
//		return j
//	}
//
// Users commit those files, so nothing here may change its meaning. A generated file may have given the
// names of Go's built-ins to imports, so a loop gets those from here too.
package row

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend/cpu/rowloop"
	"github.com/braid-gpu/braid/internal/compile/mathlib"
	"github.com/braid-gpu/braid/kernel"
)

// A State describes the row that a loop works on.
type State = rowloop.State

// An Arg says where a parameter is.
type Arg = rowloop.Arg

// Loops lists functions that each do the indices of a row from j on, and return the first that they have not done.
type Loops = []func(r *State, j, end int) int

// These are Go's own.
const (
	True  = true
	False = false
)

// At returns a pointer to an address that is not on a stack. The launch keeps that memory alive.
func At[T any](address int) *T { return (*T)(unsafe.Add(nil, address)) }

// In returns a pointer to a part of a local variable, given its first word.
func In[T any](variable *uint64, offset int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(variable), offset))
}

// Size returns that of a T, in bytes.
func Size[T any]() int {
	var value T
	return int(unsafe.Sizeof(value))
}

// Var returns x, but not as a constant. So Go's compiler does not refuse a division by it, for example.
func Var[T any](x T) T { return x }

// Rounded returns x, and keeps Go's compiler from fusing the product that gave it with a sum.
func Rounded[T kernel.Number](x T) T { return T(x) } //nolint:unconvert // the conversion is what rounds

// Convert returns To(x), where the two types may be the same.
func Convert[To, From kernel.Number](x From) To { return To(x) }

// If returns one of two values.
func If[T any](condition bool, ifTrue, ifFalse T) T {
	if condition {
		return ifTrue
	}
	return ifFalse
}

// Not returns !x.
func Not(x bool) bool { return !x }

// And returns x && y.
func And(x, y bool) bool { return x && y }

// Or returns x || y.
func Or(x, y bool) bool { return x || y }

// Min is Go's min.
func Min[T kernel.Number](x, y T) T { return min(x, y) }

// Max is Go's max.
func Max[T kernel.Number](x, y T) T { return max(x, y) }

// Quotient returns x / y. It is for a division that is made before it is known to be wanted, and so gives 0 if y is.
func Quotient[T kernel.Integer](x, y T) T {
	if y == 0 {
		return 0
	}
	return x / y
}

// Remainder is [Quotient] for x % y.
func Remainder[T kernel.Integer](x, y T) T {
	if y == 0 {
		return 0
	}
	return x % y
}

// MulHigh32 returns the upper half of the product.
func MulHigh32(x, y uint32) uint32 { return uint32(uint64(x) * uint64(y) >> 32) }

// MulHigh64 returns the upper half of the product.
func MulHigh64(x, y uint64) uint64 {
	high, _ := bits.Mul64(x, y)
	return high
}

// Log is the logarithm that package kernel/rand uses, which has the same bits on every device.
func Log(x float64) float64 { return mathlib.Log(x) }

// Cos is likewise its cosine.
func Cos(x float64) float64 { return mathlib.Cos(x) }

// ComplexDiv returns the parts of (a+bi) / (c+di).
func ComplexDiv(a, b, c, d float64) (re, im float64) {
	quotient := complex(a, b) / complex(c, d)
	return real(quotient), imag(quotient)
}

// CompareAndSwap is kernel.AtomicCompareAndSwap, but returns what *p held.
func CompareAndSwap[T kernel.Number](p *T, old, v T) T {
	for {
		found := kernel.AtomicLoad(p)
		if !matches(found, old) || kernel.AtomicCompareAndSwap(p, old, v) {
			return found
		}
	}
}

// matches reports whether two numbers have the same bits, or are both NaNs.
func matches[T kernel.Number](x, y T) bool {
	if math.IsNaN(float64(x)) {
		return math.IsNaN(float64(y))
	}
	return x == y && math.Signbit(float64(x)) == math.Signbit(float64(y))
}

package numbers

import (
	"errors"
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type integers struct {
	i8  int8
	i16 int16
	i32 int32
	i64 int64
	u8  uint8
	u16 uint16
	u32 uint32
	u64 uint64
}

func toIntegers[T float32 | float64](v T) integers {
	return integers{int8(v), int16(v), int32(v), int64(v), uint8(v), uint16(v), uint32(v), uint64(v)}
}

//braid:kernel
func convert[T float32 | float64](i kernel.Index, out []integers, in []T) { out[i] = toIntegers(in[i]) }

// convertConstants has conversions that the compiler folds.
//
//braid:kernel
func convertConstants(out []integers) {
	out[0] = toIntegers(-1.0)
	out[1] = toIntegers(3e9)
	out[2] = toIntegers(float32(1e19))
	out[3] = toIntegers(math.NaN())
	out[4] = toIntegers(4294967301.0)
}

//braid:kernel
func countInBins(i kernel.Index, bins []int32, values []float32) {
	kernel.AtomicAdd(&bins[int32(values[i])], 1)
}

// eachThatConvertsAsAMD64 is Each without the CPU of another architecture, where conversions are up to Go.
func eachThatConvertsAsAMD64(t *testing.T, test func(*testing.T, *braid.Device)) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		if !RunsIR(dev) {
			SkipUnlessConversionsAreAMD64s(t)
		}
		test(t, dev)
	})
}

// edges returns the values at and around every limit of every integer type.
func edges[T float32 | float64](next func(x, towards T) T) []T {
	values := []T{0, 0.5, T(math.NaN()), T(math.Inf(1)), 3e9, 1e19, 1e30, 70000.7}
	for _, bits := range []int{0, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65} {
		limit := T(math.Ldexp(1, bits))
		values = append(values, limit, limit-1, limit-0.5, limit+0.5, limit+1, next(limit, 0), next(limit, 2*limit))
	}
	for _, v := range values {
		values = append(values, -v)
	}
	return values
}

func checkConversions[T float32 | float64](t *testing.T, dev *braid.Device, values []T) {
	t.Helper()
	out := Zeros[integers](t, dev, len(values))
	OK(t, Run(t, dev, convertOp(out.Range(), out, Array(t, dev, values))))
	for i, got := range Get(t, dev, out) {
		if want := toIntegers(values[i]); got != want {
			t.Errorf("%T %v gives\n%+v, want\n%+v", values[i], values[i], got, want)
		}
	}
}

func TestFloatsConvertToIntegersAsOnAMD64(t *testing.T) {
	SkipUnlessConversionsAreAMD64s(t)
	Each(t, func(t *testing.T, dev *braid.Device) {
		checkConversions(t, dev, edges(math.Nextafter32))
		checkConversions(t, dev, edges(math.Nextafter))
	})
}

func TestConstantsConvertToIntegersAsOnAMD64(t *testing.T) {
	eachThatConvertsAsAMD64(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[integers](t, dev, 5)
		OK(t, Run(t, dev, convertConstantsOp(out)))
		Holds(t, dev, out,
			integers{-1, -1, -1, -1, 255, math.MaxUint16, math.MaxUint32, math.MaxUint64},
			integers{i32: math.MinInt32, i64: 3e9, u32: 3e9, u64: 3e9},
			integers{i32: math.MinInt32, i64: math.MinInt64, u64: 9999999980506447872},
			integers{i32: math.MinInt32, i64: math.MinInt64, u64: 1 << 63},
			integers{i32: math.MinInt32, i64: 4294967301, u32: 5, u64: 4294967301})
	})
}

func TestNaNIsNoIndex(t *testing.T) {
	eachThatConvertsAsAMD64(t, func(t *testing.T, dev *braid.Device) {
		values := Array(t, dev, []float32{1, float32(math.NaN())})
		err := Run(t, dev, countInBinsOp(values.Range(), Zeros[int32](t, dev, 4), values))
		if fault, ok := errors.AsType[*braid.Fault](err); !ok || fault.Reason != "index out of range [-2147483648]" {
			t.Errorf("got %v, want a fault for the least int32", err)
		}
	})
}

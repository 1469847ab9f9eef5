//go:build goexperiment.simd

package vector

// This file is the arithmetic of floats.

import "simd/archsimd"

// AddF32 returns x + y.
func AddF32(x, y V) V { return x.AsFloat32x8().Add(y.AsFloat32x8()).AsInt32x8() }

// SubF32 returns x - y.
func SubF32(x, y V) V { return x.AsFloat32x8().Sub(y.AsFloat32x8()).AsInt32x8() }

// MulF32 returns x * y.
func MulF32(x, y V) V { return x.AsFloat32x8().Mul(y.AsFloat32x8()).AsInt32x8() }

// DivF32 returns x / y.
func DivF32(x, y V) V { return x.AsFloat32x8().Div(y.AsFloat32x8()).AsInt32x8() }

// FMAF32 returns x*y + z, rounded once.
func FMAF32(x, y, z V) V { return x.AsFloat32x8().MulAdd(y.AsFloat32x8(), z.AsFloat32x8()).AsInt32x8() }

// SqrtF32 is math.Sqrt.
func SqrtF32(x V) V { return x.AsFloat32x8().Sqrt().AsInt32x8() }

// FloorF32 is math.Floor.
func FloorF32(x V) V { return x.AsFloat32x8().Floor().AsInt32x8() }

// CeilF32 is math.Ceil.
func CeilF32(x V) V { return x.AsFloat32x8().Ceil().AsInt32x8() }

// TruncF32 is math.Trunc.
func TruncF32(x V) V { return x.AsFloat32x8().Trunc().AsInt32x8() }

// RoundEvenF32 is math.RoundToEven.
func RoundEvenF32(x V) V { return x.AsFloat32x8().RoundToEven().AsInt32x8() }

// EqF32 returns x == y.
func EqF32(x, y V) V { return x.AsFloat32x8().Equal(y.AsFloat32x8()).ToInt32x8() }

// LtF32 returns x < y.
func LtF32(x, y V) V { return x.AsFloat32x8().Less(y.AsFloat32x8()).ToInt32x8() }

// LeF32 returns x <= y.
func LeF32(x, y V) V { return x.AsFloat32x8().LessEqual(y.AsFloat32x8()).ToInt32x8() }

// AddF64 returns x + y.
func AddF64(x, y V) V { return x.AsFloat64x4().Add(y.AsFloat64x4()).AsInt32x8() }

// SubF64 returns x - y.
func SubF64(x, y V) V { return x.AsFloat64x4().Sub(y.AsFloat64x4()).AsInt32x8() }

// MulF64 returns x * y.
func MulF64(x, y V) V { return x.AsFloat64x4().Mul(y.AsFloat64x4()).AsInt32x8() }

// DivF64 returns x / y.
func DivF64(x, y V) V { return x.AsFloat64x4().Div(y.AsFloat64x4()).AsInt32x8() }

// FMAF64 returns x*y + z, rounded once.
func FMAF64(x, y, z V) V { return x.AsFloat64x4().MulAdd(y.AsFloat64x4(), z.AsFloat64x4()).AsInt32x8() }

// SqrtF64 is math.Sqrt.
func SqrtF64(x V) V { return x.AsFloat64x4().Sqrt().AsInt32x8() }

// FloorF64 is math.Floor.
func FloorF64(x V) V { return x.AsFloat64x4().Floor().AsInt32x8() }

// CeilF64 is math.Ceil.
func CeilF64(x V) V { return x.AsFloat64x4().Ceil().AsInt32x8() }

// TruncF64 is math.Trunc.
func TruncF64(x V) V { return x.AsFloat64x4().Trunc().AsInt32x8() }

// RoundEvenF64 is math.RoundToEven.
func RoundEvenF64(x V) V { return x.AsFloat64x4().RoundToEven().AsInt32x8() }

// EqF64 returns x == y.
func EqF64(x, y V) V { return x.AsFloat64x4().Equal(y.AsFloat64x4()).ToInt64x4().AsInt32x8() }

// LtF64 returns x < y.
func LtF64(x, y V) V { return x.AsFloat64x4().Less(y.AsFloat64x4()).ToInt64x4().AsInt32x8() }

// LeF64 returns x <= y.
func LeF64(x, y V) V { return x.AsFloat64x4().LessEqual(y.AsFloat64x4()).ToInt64x4().AsInt32x8() }

// The instruction for a minimum treats NaNs and zeros in another way than Go. These functions clear the operand that
// is greater, if one is, and join the bits of both. So a NaN wins, and −0 beats +0.

// MinF32 is Go's min.
func MinF32(x, y V) V { return x.AndNot(LtF32(y, x)).Or(y.AndNot(LtF32(x, y))) }

// MinF64 is Go's min.
func MinF64(x, y V) V { return x.AndNot(LtF64(y, x)).Or(y.AndNot(LtF64(x, y))) }

// RsqrtF32 is fast.Rsqrt, which on a CPU computes in float64. It takes a vector of that type whose lanes are 1.
func RsqrtF32(x, one V) V {
	lower := one.AsFloat64x4().Div(LowerF32s(x).AsFloat64x4().Sqrt()).ConvertToFloat32()
	upper := one.AsFloat64x4().Div(UpperF32s(x).AsFloat64x4().Sqrt()).ConvertToFloat32()
	return x.AsFloat32x8().SetLo(lower).SetHi(upper).AsInt32x8()
}

// LowerF32s converts the first four of eight float32s to float64.
func LowerF32s(x V) V { return x.AsFloat32x8().GetLo().ConvertToFloat64().AsInt32x8() }

// UpperF32s converts the last four.
func UpperF32s(x V) V { return x.AsFloat32x8().GetHi().ConvertToFloat64().AsInt32x8() }

// These orders put one lane of 64 bits in all four.
var second, third, fourth = [8]uint32{2, 3, 2, 3, 2, 3, 2, 3}, [8]uint32{4, 5, 4, 5, 4, 5, 4, 5}, [8]uint32{6, 7, 6, 7, 6, 7, 6, 7}

// SumInOrder adds the four float64s of x, one after another, to the first lane of a total. The other lanes of the result mean nothing.
func SumInOrder(total, x V) V {
	total = AddF64(AddF64(total, x), x.Permute(archsimd.LoadUint32x8(&second)))
	return AddF64(AddF64(total, x.Permute(archsimd.LoadUint32x8(&third))), x.Permute(archsimd.LoadUint32x8(&fourth)))
}

// F32FromS32 converts an int32.
func F32FromS32(x V) V { return x.ConvertToFloat32().AsInt32x8() }

// S32FromF32 converts a float32.
func S32FromF32(x V) V { return x.AsFloat32x8().ConvertToInt32() }

// F64FromS32 converts an int32.
func F64FromS32(x V) V { return evenWords(x).ConvertToFloat64().AsInt32x8() }

// F64FromF32 converts a float32.
func F64FromF32(x V) V { return evenWords(x).AsFloat32x4().ConvertToFloat64().AsInt32x8() }

// S32FromF64 converts a float64.
func S32FromF64(x V) V { return Spread(x.SetLo(x.AsFloat64x4().ConvertToInt32())) }

// F32FromF64 converts a float64.
func F32FromF64(x V) V { return Spread(x.SetLo(x.AsFloat64x4().ConvertToFloat32().AsInt32x4())) }

func evenWords(x V) archsimd.Int32x4 { return x.Permute(archsimd.LoadUint32x8(&evenFirst)).GetLo() }

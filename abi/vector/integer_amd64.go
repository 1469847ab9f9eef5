//go:build goexperiment.simd

package vector

// This file is the arithmetic of integers. In a name, S stands for signed and U for unsigned.

import "simd/archsimd"

// Add32 returns x + y.
func Add32(x, y V) V { return x.Add(y) }

// Sub32 returns x - y.
func Sub32(x, y V) V { return x.Sub(y) }

// Mul32 returns x * y.
func Mul32(x, y V) V { return x.Mul(y) }

// Add64 returns x + y.
func Add64(x, y V) V { return x.AsInt64x4().Add(y.AsInt64x4()).AsInt32x8() }

// Sub64 returns x - y.
func Sub64(x, y V) V { return x.AsInt64x4().Sub(y.AsInt64x4()).AsInt32x8() }

// Mul64 returns x * y, from the products of their halves.
func Mul64(x, y V) V {
	a, b := x.AsUint32x8(), y.AsUint32x8()
	upperA := a.PermuteScalarsGrouped(1, 1, 3, 3)
	upperB := b.PermuteScalarsGrouped(1, 1, 3, 3)
	crossed := upperA.MulEvenWiden(b).Add(a.MulEvenWiden(upperB)).AsInt32x8()
	shifted := crossed.PermuteScalarsGrouped(0, 0, 2, 2).And(archsimd.LoadInt32x8(&oddWords))
	return a.MulEvenWiden(b).AsInt32x8().Add(shifted)
}

// A shift has its count in each lane of n. That is unsigned, and may be as large as it likes.

// Shl32 returns x << n.
func Shl32(x, n V) V { return x.ShiftLeft(n) }

// ShrS32 returns x >> n.
func ShrS32(x, n V) V { return x.ShiftRight(n) }

// ShrU32 returns x >> n.
func ShrU32(x, n V) V { return x.AsUint32x8().ShiftRight(n.AsUint32x8()).AsInt32x8() }

// Shl64 returns x << n.
func Shl64(x, n V) V { return x.AsInt64x4().ShiftLeft(n.AsInt64x4()).AsInt32x8() }

// ShrU64 returns x >> n.
func ShrU64(x, n V) V { return x.AsUint64x4().ShiftRight(n.AsUint64x4()).AsInt32x8() }

// ShrS64 returns x >> n. It inverts a negative number before and after a shift that brings in zeros.
func ShrS64(x, n V) V {
	isNegative := LtS64(x, V{})
	return ShrU64(x.Xor(isNegative), n).Xor(isNegative)
}

// Eq32 returns x == y.
func Eq32(x, y V) V { return x.Equal(y).ToInt32x8() }

// Eq64 returns x == y.
func Eq64(x, y V) V { return x.AsInt64x4().Equal(y.AsInt64x4()).ToInt64x4().AsInt32x8() }

// LtS32 returns x < y.
func LtS32(x, y V) V { return y.Greater(x).ToInt32x8() }

// LtS64 returns x < y.
func LtS64(x, y V) V { return y.AsInt64x4().Greater(x.AsInt64x4()).ToInt64x4().AsInt32x8() }

// LtU32 returns x < y.
func LtU32(x, y V) V { return Not(Eq32(MaxU32(x, y), x)) }

// LtU64 returns x < y. That is the signed outcome, or its opposite if just one of the two has its top bit set.
func LtU64(x, y V) V { return LtS64(x, y).Xor(LtS64(x.Xor(y), V{})) }

// MinS32 is Go's min.
func MinS32(x, y V) V { return x.Min(y) }

// MinU32 is Go's min.
func MinU32(x, y V) V { return x.AsUint32x8().Min(y.AsUint32x8()).AsInt32x8() }

// MinS64 is Go's min.
func MinS64(x, y V) V { return If(LtS64(x, y), x, y) }

// MinU64 is Go's min.
func MinU64(x, y V) V { return If(LtU64(x, y), x, y) }

// MaxS32 is Go's max.
func MaxS32(x, y V) V { return x.Max(y) }

// MaxU32 is Go's max.
func MaxU32(x, y V) V { return x.AsUint32x8().Max(y.AsUint32x8()).AsInt32x8() }

// MaxS64 is Go's max.
func MaxS64(x, y V) V { return If(LtS64(x, y), y, x) }

// MaxU64 is Go's max.
func MaxU64(x, y V) V { return If(LtU64(x, y), y, x) }

// Truncate converts an integer of 64 bits to one of 32.
func Truncate(x V) V { return x.Permute(archsimd.LoadUint32x8(&evenTwice)) }

//go:build goexperiment.simd

package vector

// Users' files call these, so none may go or change its type. The record of the API is made in a build that has none of them.
var (
	_ = []func(V, V) V{
		AddF32, SubF32, MulF32, DivF32, EqF32, LtF32, LeF32, AddF64, SubF64, MulF64, DivF64, EqF64,
		LtF64, LeF64, MinF32, MinF64, RsqrtF32, SumInOrder, Add32, Sub32, Mul32, Add64, Sub64, Mul64,
		Shl32, ShrS32, ShrU32, Shl64, ShrU64, ShrS64, Eq32, Eq64, LtS32, LtS64, LtU32, LtU64,
		MinS32, MinU32, MinS64, MinU64, MaxS32, MaxU32, MaxS64, MaxU64, And, Or, Xor, AndNot,
	}
	_ = []func(V, V, V) V{FMAF32, FMAF64, If}
	_ = []func(V) V{
		SqrtF32, FloorF32, CeilF32, TruncF32, RoundEvenF32, SqrtF64, FloorF64, CeilF64, TruncF64, RoundEvenF64, LowerF32s, UpperF32s,
		F32FromS32, S32FromF32, F64FromS32, F64FromF32, S32FromF64, F32FromF64, Truncate, Widen8, Widen16, Narrow8, Narrow16, Not,
		Spread, Pack,
	}
	_ = []func(int, int, int) V{Load, Repeat32, Repeat64, LoadHalf, Ramp[float32]}
	_ = []func(int, int, int, V){Store, StoreHalf}
	_ = []func(V) uint64{Lowest}
	_ = []func(V, int, int, int) V{LoadIf, LoadEach[uint8]}
	_ = []func(V, int, int, int, V){StoreIf, StoreEach[uint8]}
	_ = []func(int, func(int) int) int{Run}
	_ = []func(uint32) V{Of32}
	_ = []func(uint64) V{Of64}
	_ = []func() V{Count32, Count64}
	_ = []func(bool) V{OfBool}
	_ = []func(V) bool{Any}
	_ = []func(*Words, V){Save}
	_ = []func(*Words, int, int) int8{Lane[int8]}
	_ = []func(V, int) V{ConvertEach[int, float64]}
)

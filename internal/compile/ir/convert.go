package ir

// This file converts between numeric types. A float becomes an integer as Go
// makes it one on amd64, whatever the host.
//
// That processor has two conversions, to int32 and to int64. Each truncates, and gives
// its least value for NaN and for whatever does not fit. Go builds the others on them:
//
//	int8, int16, uint8, uint16   the low bits of the int32, so uint8(-1.0) is 255
//	uint32                       the low bits of the int64
//	uint64                       the int64, unless only a uint64 can hold the value

import "math"

// Converted returns x, a value of one type, as a value of another.
func Converted(to, from Type, x uint64) uint64 {
	switch {
	case to == from:
		return x
	case from.IsFloat() && to.IsInt():
		return floatToInteger(to, from.Float(x))
	case from.IsFloat():
		return convertNumber(to, from.Float(x))
	case from.IsSigned():
		return convertNumber(to, int64(x))
	}
	return convertNumber(to, x)
}

func convertNumber[T number](to Type, x T) uint64 {
	switch {
	case to == F32:
		return uint64(math.Float32bits(float32(x)))
	case to == F64:
		return math.Float64bits(float64(x))
	case to.IsSigned():
		return to.Canon(uint64(int64(x)))
	}
	return to.Canon(uint64(x))
}

// ConvertedThrough returns the type, I32 or I64, by way of which a float becomes an integer of type t.
func (t Type) ConvertedThrough() Type {
	if t == U32 || t.Size() == 8 {
		return I64
	}
	return I32
}

// Ceiling returns the least power of two that is too large for an integer type.
func (t Type) Ceiling() float64 {
	if t.IsSigned() {
		return math.Ldexp(1, t.width()-1)
	}
	return math.Ldexp(1, t.width())
}

func floatToInteger(to Type, x float64) uint64 {
	needsUint64 := I64.Ceiling() <= x && x < U64.Ceiling()
	if to == U64 && needsUint64 {
		return uint64(x)
	}
	through := to.ConvertedThrough()
	fits := -through.Ceiling() <= x && x < through.Ceiling() // false for a NaN
	if fits {
		return to.Canon(uint64(int64(x)))
	}
	least, _ := through.Limits()
	return to.Canon(least)
}

package ir

// This file converts floats to integers as Go does on amd64, whatever the host.
//
// That processor has two conversions, to int32 and to int64. Each truncates, and gives
// its least value for NaN and for whatever does not fit. Go builds the others on them:
//
//	int8, int16, uint8, uint16   the low bits of the int32, so uint8(-1.0) is 255
//	uint32                       the low bits of the int64
//	uint64                       the int64, unless only a uint64 can hold the value

import "math"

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
		return math.Ldexp(1, 8*t.Size()-1)
	}
	return math.Ldexp(1, 8*t.Size())
}

func floatToInteger(to Type, x float64) uint64 {
	if to == U64 && I64.Ceiling() <= x && x < U64.Ceiling() {
		return uint64(x)
	}
	through := to.ConvertedThrough()
	if -through.Ceiling() <= x && x < through.Ceiling() {
		return to.Canon(uint64(int64(x)))
	}
	least, _ := through.Limits()
	return to.Canon(least)
}

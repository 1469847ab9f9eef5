package ir

import (
	"encoding/binary"
	"math"
)

// Type is the type of a value.
//
// Wherever a value is held in a uint64 it is in canonical form: a bool is 0 or
// 1, an integer is sign- or zero-extended, and a float is its IEEE bits.
type Type uint8

// The types. Go's int is I64; uint and uintptr are U64.
const (
	Void Type = iota
	Bool
	I8
	I16
	I32
	I64
	U8
	U16
	U32
	U64
	F32
	F64
)

var (
	typeNames = [...]string{"void", "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"}
	typeSizes = [...]int{0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8}
)

func (t Type) String() string { return typeNames[t] }

// Size returns the bytes that a value takes in memory.
func (t Type) Size() int { return typeSizes[t] }

// IsInt reports whether t is a signed or unsigned integer.
func (t Type) IsInt() bool { return I8 <= t && t <= U64 }

// IsSigned reports whether t is a signed integer.
func (t Type) IsSigned() bool { return I8 <= t && t <= I64 }

// IsFloat reports whether t is F32 or F64.
func (t Type) IsFloat() bool { return t == F32 || t == F64 }

// Canon returns the canonical form of the value in the low bytes of bits.
func (t Type) Canon(bits uint64) uint64 {
	spare := 64 - 8*t.Size()
	switch {
	case t == Bool:
		return bits & 1
	case t.IsSigned():
		return uint64(int64(bits<<spare) >> spare)
	}
	return bits << spare >> spare
}

// Float returns the value of a float type's bits.
func (t Type) Float(bits uint64) float64 {
	if t == F32 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// FromFloat rounds f to a float type and returns its bits.
func (t Type) FromFloat(f float64) uint64 {
	if t == F32 {
		return uint64(math.Float32bits(float32(f)))
	}
	return math.Float64bits(f)
}

// Limits returns the least and greatest value of a numeric type.
func (t Type) Limits() (least, greatest uint64) {
	switch {
	case t.IsFloat():
		return t.FromFloat(math.Inf(-1)), t.FromFloat(math.Inf(1))
	case t.IsSigned():
		least = t.Canon(1 << (8*t.Size() - 1))
		return least, ^least
	}
	return 0, t.Canon(math.MaxUint64)
}

// Parts returns the fields of a reduction, of which a scalar has one.
func (p Param) Parts() []Field {
	if p.Type == Void {
		return p.Fields
	}
	return []Field{{Type: p.Type, Identity: p.identity()}}
}

// Accumulator returns the type in which the values of a scalar reduction are combined.
// It is wider for a sum of F32, whose error would otherwise grow with the number of values.
func (p Param) Accumulator() Type {
	if p.Type == F32 && p.Combine == Add {
		return F64
	}
	return p.Type
}

// SetIdentity writes what a reduction holds when nothing has been added.
func (p Param) SetIdentity(memory []byte) {
	p.Type.Encode(memory, p.identity())
	for _, f := range p.Fields {
		f.Type.Encode(memory[f.Offset:], f.Identity)
	}
}

func (p Param) identity() uint64 {
	switch p.Combine {
	case Min:
		_, greatest := p.Type.Limits()
		return greatest
	case Max:
		least, _ := p.Type.Limits()
		return least
	case And:
		return 1
	}
	return 0
}

// Decode returns the canonical form of the value at the start of memory, which is little-endian.
func (t Type) Decode(memory []byte) uint64 {
	var word [8]byte
	copy(word[:], memory[:t.Size()])
	return t.Canon(binary.LittleEndian.Uint64(word[:]))
}

// Encode is the inverse of Decode.
func (t Type) Encode(memory []byte, bits uint64) {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], bits)
	copy(memory[:t.Size()], word[:])
}

package ir

import (
	"encoding/binary"
	"math"
	"strconv"
)

// Type is the type of a value.
//
// Wherever a value is held in a uint64 it is in canonical form: a bool is 0 or
// 1, an integer is sign- or zero-extended, and a float is its IEEE bits.
type Type uint8

// The types. Go's int is I64; uint and uintptr are U64.
const (
	Void Type = iota // of an instruction that has no result, and of a parameter that is an aggregate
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

	// These are for templates alone; see template.go.

	Any0
	Any1
	Any2
	Any3

	numTypes
)

var typeTable = [numTypes]struct {
	name  string
	bytes int
}{
	Void: {"void", 0},
	Bool: {"bool", 1},
	I8:   {"i8", 1},
	I16:  {"i16", 2},
	I32:  {"i32", 4},
	I64:  {"i64", 8},
	U8:   {"u8", 1},
	U16:  {"u16", 2},
	U32:  {"u32", 4},
	U64:  {"u64", 8},
	F32:  {"f32", 4},
	F64:  {"f64", 8},
	Any0: {"any0", 1},
	Any1: {"any1", 1},
	Any2: {"any2", 1},
	Any3: {"any3", 1},
}

// A typeSet has bit 1<<t for each type t in it.
type typeSet uint16

const (
	noResult     typeSet = 1 << Void
	bools        typeSet = 1 << Bool
	signedInts   typeSet = 1<<I8 | 1<<I16 | 1<<I32 | 1<<I64
	unsignedInts typeSet = 1<<U8 | 1<<U16 | 1<<U32 | 1<<U64
	words        typeSet = 1<<U32 | 1<<U64
	floats       typeSet = 1<<F32 | 1<<F64
	anys         typeSet = 1<<Any0 | 1<<Any1 | 1<<Any2 | 1<<Any3

	ints    = signedInts | unsignedInts
	numbers = ints | floats
	scalars = numbers | bools
)

func (s typeSet) has(t Type) bool { return s&(1<<t) != 0 }

func (t Type) String() string { return typeTable[t].name }

// Size returns the bytes that a value takes in memory.
func (t Type) Size() int { return typeTable[t].bytes }

// width returns the bits that a value takes in memory.
func (t Type) width() int { return 8 * t.Size() }

// IsInt reports whether t is a signed or unsigned integer.
func (t Type) IsInt() bool { return ints.has(t) }

// IsSigned reports whether t is a signed integer.
func (t Type) IsSigned() bool { return signedInts.has(t) }

// IsFloat reports whether t is F32 or F64.
func (t Type) IsFloat() bool { return floats.has(t) }

// Canon returns the canonical form of the value in the low bytes of bits.
func (t Type) Canon(bits uint64) uint64 {
	spare := 64 - t.width()
	switch {
	case t == Bool:
		return bits & 1
	case t.IsSigned():
		return uint64(int64(bits<<spare) >> spare)
	}
	return bits << spare >> spare
}

// Unsigned returns the unsigned integer type that has the size of t.
func (t Type) Unsigned() Type {
	switch t.Size() {
	case 1:
		return U8
	case 2:
		return U16
	case 4:
		return U32
	}
	return U64
}

// Mask returns the bits that a value takes in memory.
func (t Type) Mask() uint64 { return math.MaxUint64 >> (64 - t.width()) }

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

// fromBool returns the canonical form of a Bool.
func fromBool(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// Limits returns the least and greatest value of a numeric type. Those of a float are infinite.
func (t Type) Limits() (least, greatest uint64) {
	switch {
	case t.IsFloat():
		return t.FromFloat(math.Inf(-1)), t.FromFloat(math.Inf(1))
	case t.IsSigned():
		least = t.Canon(1 << (t.width() - 1))
		return least, ^least
	}
	return 0, t.Canon(math.MaxUint64)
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

// Format spells a value as Go's println does.
func (t Type) Format(bits uint64) string {
	switch {
	case t == Bool:
		return strconv.FormatBool(bits != 0)
	case t.IsFloat():
		return strconv.FormatFloat(t.Float(bits), 'g', -1, t.width())
	case t.IsSigned():
		return strconv.FormatInt(int64(bits), 10)
	}
	return strconv.FormatUint(bits, 10)
}

// parse is the inverse of Format.
func (t Type) parse(word string) (bits uint64, err error) {
	switch {
	case t == Bool:
		b, err := strconv.ParseBool(word)
		return fromBool(b), err
	case t.IsFloat():
		f, err := strconv.ParseFloat(word, t.width())
		return t.FromFloat(f), err
	case t.IsSigned():
		n, err := strconv.ParseInt(word, 10, t.width())
		return uint64(n), err
	}
	return strconv.ParseUint(word, 10, t.width())
}

// kindTypes gives the type of each of Go's kinds that is one scalar.
var kindTypes = map[string]Type{
	"bool": Bool, "float32": F32, "float64": F64,
	"int8": I8, "int16": I16, "int32": I32, "int64": I64, "int": I64,
	"uint8": U8, "uint16": U16, "uint32": U32, "uint64": U64, "uint": U64, "uintptr": U64,
}

// TypeOfKind takes a kind as package reflect names it. It returns Void unless that is a real number or a bool.
func TypeOfKind(kind string) Type { return kindTypes[kind] }

// RoundUp returns the least multiple of an alignment that is not below a size or an offset.
func RoundUp(n, align int) int { return (n + align - 1) / align * align }

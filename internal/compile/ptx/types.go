package ptx

// This file says how each type sits in registers and in memory.
// Integers narrower than 32 bits are kept sign- or zero-extended to 32.

import (
	"fmt"
	"strconv"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A registerClass is a kind of register.
type registerClass struct {
	declaration string // its type in a .reg directive
	prefix      string // of the names of its registers
}

var (
	predicates = &registerClass{"pred", "%p"}
	bits16     = &registerClass{"b16", "%rs"} // only for converting 16-bit floats
	bits32     = &registerClass{"b32", "%r"}
	bits64     = &registerClass{"b64", "%rd"}
	floats32   = &registerClass{"f32", "%f"}
	floats64   = &registerClass{"f64", "%fd"}

	registerClasses = []*registerClass{predicates, bits16, bits32, bits64, floats32, floats64}
)

// types gives the register class of each type, and its suffix in arithmetic and in a load or store.
var types = [...]struct {
	class              *registerClass
	arithmetic, memory string
}{
	ir.Bool: {predicates, "pred", "u8"},
	ir.I8:   {bits32, "s32", "s8"},
	ir.I16:  {bits32, "s32", "s16"},
	ir.I32:  {bits32, "s32", "s32"},
	ir.I64:  {bits64, "s64", "s64"},
	ir.U8:   {bits32, "u32", "u8"},
	ir.U16:  {bits32, "u32", "u16"},
	ir.U32:  {bits32, "u32", "u32"},
	ir.U64:  {bits64, "u64", "u64"},
	ir.F32:  {floats32, "f32", "f32"},
	ir.F64:  {floats64, "f64", "f64"},
}

func classOf(t ir.Type) *registerClass { return types[t].class }

// typed appends the arithmetic suffix of t to an opcode, as in add.s32.
func typed(opcode string, t ir.Type) string { return opcode + "." + types[t].arithmetic }

// untyped appends the suffix of t's register class, for an opcode that ignores signs, as in and.b32.
func untyped(opcode string, t ir.Type) string { return opcode + "." + classOf(t).declaration }

// sized appends the size of t, for an opcode that treats even a float as bits, as in mov.b64.
func sized(opcode string, t ir.Type) string { return opcode + ".b" + decimal(8*t.Size()) }

// literal spells a constant, given in canonical form. A float is spelled by its bits, which is exact.
func literal(t ir.Type, bits uint64) string {
	switch t {
	case ir.F32:
		return fmt.Sprintf("0f%08X", bits)
	case ir.F64:
		return fmt.Sprintf("0d%016X", bits)
	}
	return strconv.FormatInt(int64(bits), 10)
}

func decimal(n int) string { return strconv.Itoa(n) }

package ptx

// This file writes single instructions and knows how each type sits in registers.
// Integers narrower than 32 bits are kept sign- or zero-extended to 32.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

var classes = [...]struct{ decl, prefix string }{{"pred", "p"}, {"b32", "r"}, {"b64", "rd"}, {"f32", "f"}, {"f64", "fd"}}

// types gives the register class of each type, and its suffix in arithmetic and in memory.
var types = [...]struct {
	class         int
	arith, memory string
}{
	ir.Bool: {0, "pred", "u8"},
	ir.I8:   {1, "s32", "s8"}, ir.I16: {1, "s32", "s16"}, ir.I32: {1, "s32", "s32"}, ir.I64: {2, "s64", "s64"},
	ir.U8: {1, "u32", "u8"}, ir.U16: {1, "u32", "u16"}, ir.U32: {1, "u32", "u32"}, ir.U64: {2, "u64", "u64"},
	ir.F32: {3, "f32", "f32"}, ir.F64: {4, "f64", "f64"},
}

// typed appends the arithmetic suffix of t to an opcode.
func typed(opcode string, t ir.Type) string { return opcode + "." + types[t].arith }

// untyped appends the suffix of t's register class, for opcodes that only move bits.
func untyped(opcode string, t ir.Type) string { return opcode + "." + classes[types[t].class].decl }

func literal(t ir.Type, bits uint64) string {
	switch t {
	case ir.F32:
		return fmt.Sprintf("0f%08X", bits)
	case ir.F64:
		return fmt.Sprintf("0d%016X", bits)
	}
	return strconv.FormatInt(int64(bits), 10)
}

func number(n int) string { return strconv.Itoa(n) }

func at[T int | uintptr](base string, offset T) string { return fmt.Sprintf("[%s+%d]", base, offset) }

func join(operands []string) string { return strings.Join(operands, ", ") }

func vector(registers ...string) string { return "{" + join(registers) + "}" }

// variable declares memory and returns its name.
func (e *emitter) variable(space string, bytes int) string {
	name := e.newLabel(space)
	fmt.Fprintf(&e.variables, "\t.%s .align %d .b8 %s[%d];\n", space, VectorBytes, name, max(bytes+VectorBytes-1, VectorBytes)&-VectorBytes)
	return name
}

// locate tells profilers which line the coming instructions are from.
func (e *emitter) locate(pos ir.Pos) {
	if pos == e.at || pos.Line == 0 {
		return
	}
	if e.at = pos; !slices.Contains(e.files, pos.File) {
		e.files = append(e.files, pos.File)
	}
	fmt.Fprintf(&e.code, "\t.loc %d %d 0\n", slices.Index(e.files, pos.File)+1, pos.Line)
}

func (e *emitter) register(t ir.Type) string {
	class := types[t].class
	e.registers[class]++
	return fmt.Sprintf("%%%s%d", classes[class].prefix, e.registers[class])
}

func (e *emitter) ins(opcode string, operands ...string) {
	fmt.Fprintf(&e.code, "\t%s;\n", strings.TrimSpace(opcode+" "+join(operands)))
}

// def writes an instruction whose result is a new register of type t.
func (e *emitter) def(t ir.Type, opcode string, operands ...string) string {
	result := e.register(t)
	e.ins(opcode, append([]string{result}, operands...)...)
	return result
}

// op is def for an opcode whose suffix is the result's type.
func (e *emitter) op(t ir.Type, opcode string, operands ...string) string {
	return e.def(t, typed(opcode, t), operands...)
}

func (e *emitter) test(comparison string, t ir.Type, x, y string) string {
	return e.def(ir.Bool, typed("setp."+comparison, t), x, y)
}

func (e *emitter) move(t ir.Type, dst, src string) { e.ins(untyped("mov", t), dst, src) }

// copy returns a new register that holds a register or literal.
func (e *emitter) copy(t ir.Type, src string) string { return e.def(t, untyped("mov", t), src) }

func (e *emitter) newLabel(stem string) string {
	e.labels++
	return fmt.Sprint(stem, e.labels)
}

func (e *emitter) label(name string)         { fmt.Fprintf(&e.code, "$%s:\n", name) }
func (e *emitter) jump(label string)         { e.ins("bra", "$"+label) }
func (e *emitter) jumpIf(cond, label string) { e.ins("@"+cond+" bra", "$"+label) }
func (e *emitter) skipIf(cond string) (end func()) {
	label := e.newLabel("Skip")
	e.jumpIf(cond, label)
	return func() { e.label(label) }
}

// onlyIf has what write writes run only where a predicate holds.
func (e *emitter) onlyIf(cond string, write func()) {
	end := e.skipIf("!" + cond)
	write()
	end()
}

func (e *emitter) load(t ir.Type, space, address string) string {
	if t == ir.Bool {
		return e.test("ne", ir.U32, e.load(ir.U8, space, address), "0")
	}
	return e.def(t, "ld."+space+"."+types[t].memory, address)
}

func (e *emitter) store(t ir.Type, space, address, x string) {
	e.ins("st."+space+"."+types[t].memory, address, e.storable(t, x))
}

// storable returns x in a register that can be stored, which a predicate cannot.
func (e *emitter) storable(t ir.Type, x string) string {
	if t == ir.Bool {
		return e.op(ir.U32, "selp", "1", "0", x)
	}
	return x
}

// special reads a special register such as %tid.x as a U32.
func (e *emitter) special(name string) string { return e.op(ir.U32, "mov", "%"+name) }

// canonical returns a U64 register that holds x in the IR's canonical form.
func (e *emitter) canonical(t ir.Type, x string) string {
	switch t {
	case ir.Bool:
		return e.op(ir.U64, "selp", "1", "0", x)
	case ir.F32:
		return e.convert(ir.U64, ir.U32, e.def(ir.U32, "mov.b32", x))
	case ir.F64:
		return e.def(ir.U64, "mov.b64", x)
	}
	return e.convert(ir.U64, t, x)
}

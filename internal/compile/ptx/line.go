package ptx

// This file prints single lines, and names registers and operands.

import (
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// line prints an instruction.
func (p *printer) line(opcode string, operands ...string) {
	if p.pos != p.printedPos && p.pos.Line > 0 {
		p.printedPos = p.pos
		p.text.WriteString("\t.loc " + decimal(p.files.number(p.pos.File)) + " " + decimal(p.pos.Line) + " 0\n")
	}
	p.text.WriteString("\t")
	p.text.WriteString(opcode)
	separator := " "
	for _, operand := range operands {
		p.text.WriteString(separator)
		p.text.WriteString(operand)
		separator = ", "
	}
	p.text.WriteString(";\n")
}

func (p *printer) newRegister(t ir.Type) string { return p.newRegisterOf(classOf(t)) }

func (p *printer) newRegisterOf(class *registerClass) string {
	p.registerCounts[class]++
	return class.prefix + decimal(p.registerCounts[class])
}

// define prints an instruction whose result has type t, and returns the new register that holds it.
func (p *printer) define(t ir.Type, opcode string, operands ...string) string {
	result := p.newRegister(t)
	p.line(opcode, append([]string{result}, operands...)...)
	return result
}

// compute is define for an opcode that takes the arithmetic suffix of its result.
func (p *printer) compute(t ir.Type, opcode string, operands ...string) string {
	return p.define(t, typed(opcode, t), operands...)
}

// test compares two operands of type t, and returns the predicate.
func (p *printer) test(comparison string, t ir.Type, x, y string) string {
	return p.define(ir.Bool, typed("setp."+comparison, t), x, y)
}

// copyOf returns a new register that holds a register or a literal.
func (p *printer) copyOf(t ir.Type, x string) string { return p.define(t, untyped("mov", t), x) }

// isLiteral reports whether v is printed where it is used. A predicate has to be in a register.
func isLiteral(v *ir.Value) bool { return v.Op == ir.Const && v.Type != ir.Bool }

// operand returns a register or a literal that holds v.
func (p *printer) operand(v *ir.Value) string {
	switch {
	case isLiteral(v):
		return literal(v.Type, v.Imm)
	case v.Op == ir.Base:
		return p.compute(v.Type, "mov", p.variableName(v.Param))
	}
	return p.registers[v.ID]
}

func (p *printer) operands(values []*ir.Value) []string {
	operands := make([]string, len(values))
	for i, v := range values {
		operands[i] = p.operand(v)
	}
	return operands
}

// inRegister is operand for a place where PTX takes no literal.
func (p *printer) inRegister(v *ir.Value) string {
	if isLiteral(v) {
		return p.copyOf(v.Type, p.operand(v))
	}
	return p.operand(v)
}

// boolToWord returns a predicate as a U32 that is 0 or 1, since no predicate can be stored or shuffled.
func (p *printer) boolToWord(predicate string) string {
	return p.compute(ir.U32, "selp", "1", "0", predicate)
}

// wordToBool is the inverse of boolToWord.
func (p *printer) wordToBool(word string) string { return p.test("ne", ir.U32, word, "0") }

func commaList(operands []string) string { return strings.Join(operands, ", ") }

// vector returns the operand that consists of several registers.
func vector(registers ...string) string { return "{" + commaList(registers) + "}" }

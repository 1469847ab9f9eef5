package ptx

// This file prints loads, stores and atomic operations.

import (
	"strconv"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

var (
	spaceNames = [...]string{ir.GlobalSpace: "global", ir.SharedSpace: "shared", ir.LocalSpace: "local", ir.ArgumentSpace: "param"}
	scopeNames = [...]string{ir.DeviceScope: "gpu", ir.SystemScope: "sys"}

	// semantics names the orders that are atomic.
	semantics = map[ir.Order]string{ir.Relaxed: "relaxed", ir.Acquire: "acquire", ir.Release: "release", ir.AcquireRelease: "acq_rel"}
	// cacheOperators names the orders that choose a cache, which only global memory has.
	cacheOperators = map[ir.Order]string{ir.ReadOnly: ".nc", ir.Uncached: ".cg"}
)

// qualifiers returns what follows the opcode of an access, up to its type.
func qualifiers(m ir.Memory) string {
	text := "." + spaceNames[m.Space]
	switch {
	case m.Order.IsAtomic():
		text = "." + semantics[m.Order] + "." + scopeNames[m.Scope] + text
	case m.Order == ir.Volatile:
		text = ".volatile" + text
	case m.Space == ir.GlobalSpace:
		text += cacheOperators[m.Order]
	}
	if m.Vector > 0 {
		text += ".v" + decimal(int(m.Vector))
	}
	return text
}

// variableName returns the name of the memory of one of the kernel's parameters.
func (p *printer) variableName(param int) string {
	space := ir.SpaceOf(p.kernel.Params[param].Role)
	if space == ir.ArgumentSpace {
		return argumentName
	}
	return spaceNames[space] + decimal(param)
}

// address returns the operand for what a Read, Write or Modify accesses.
func (p *printer) address(access *ir.Value) string {
	base := access.Args[0]
	if access.Memory.Part > 0 {
		wordStart := p.define(base.Type, untyped("and", base.Type), p.inRegister(base), decimal(-ir.U32.Size()))
		return addressOperand(wordStart, 0)
	}
	if base.Op == ir.Base {
		return addressOperand(p.variableName(base.Param), access.Imm)
	}
	return addressOperand(p.inRegister(base), access.Imm)
}

// addressOperand takes a register or a variable, and a signed number of bytes to add to it.
func addressOperand(base string, displacement uint64) string {
	return "[" + base + "+" + strconv.FormatInt(int64(displacement), 10) + "]"
}

// load prints the load of one scalar. The opcode lacks only its type.
func (p *printer) load(opcode string, t ir.Type, address string) string {
	if t == ir.Bool {
		return p.wordToBool(p.load(opcode, ir.U8, address))
	}
	return p.define(t, opcode+"."+types[t].memory, address)
}

func (p *printer) read(v *ir.Value) string {
	opcode := "ld" + qualifiers(v.Memory)
	address := p.address(v)
	if v.Memory.Vector == 0 {
		return p.load(opcode, v.Type, address)
	}
	registers := make([]string, v.Memory.Vector)
	for i := range registers {
		registers[i] = p.newRegister(v.Type)
	}
	p.vectors[v] = registers
	p.line(opcode+"."+types[v.Type].memory, vector(registers...), address)
	return ""
}

func (p *printer) write(v *ir.Value) {
	address := p.address(v)
	values := v.Args[1:]
	t := values[0].Type
	var source string
	switch {
	case v.Memory.Vector > 0:
		registers := make([]string, len(values))
		for i, value := range values {
			registers[i] = p.inRegister(value)
		}
		source = vector(registers...)
	case t == ir.Bool:
		source = p.boolToWord(p.operand(values[0]))
	default:
		source = p.operand(values[0])
	}
	p.line("st"+qualifiers(v.Memory)+"."+types[t].memory, address, source)
}

func (p *printer) modify(v *ir.Value) string {
	t := v.Args[1].Type
	suffix := qualifiers(v.Memory)
	if v.Memory.Order == ir.Relaxed && v.Memory.Scope == ir.DeviceScope { // which is the default
		suffix = "." + spaceNames[v.Memory.Space]
	}
	suffix += "." + modification(v.Text, t)
	operands := append([]string{p.address(v)}, p.operands(v.Args[1:])...)
	if v.Type == ir.Void && hasReductionForm(v) {
		p.line("red"+suffix, operands...)
		return ""
	}
	return p.define(t, "atom"+suffix, operands...)
}

func (p *printer) fence(m ir.Memory) {
	order := semantics[ir.AcquireRelease]
	if m.Order == ir.Sequential {
		order = "sc"
	}
	p.line("fence." + order + "." + scopeNames[m.Scope])
}

// hasReductionForm reports whether red, which does not wait for the old value, can stand for a Modify.
func hasReductionForm(v *ir.Value) bool {
	exchanges := v.Text == "swap" || v.Text == "cas"
	acquires := v.Memory.Order == ir.Acquire || v.Memory.Order == ir.AcquireRelease
	return !exchanges && !acquires
}

// modification returns the operation and the type of an atomic instruction.
func modification(name string, t ir.Type) string {
	switch name {
	case "add":
		if t == ir.I64 { // there is no add.s64, and it would be the same
			t = ir.U64
		}
		return typed(name, t)
	case "min", "max", "inc":
		return typed(name, t)
	case "swap":
		return sized("exch", t)
	}
	return sized(name, t)
}

package randkernel

// This file writes statements that read constants: tables, structs and strings.

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid/internal/testing/randkernel/compare"
)

// declareConstant declares a variable that nothing writes, most often at package level, and returns its name.
func (g *generator) declareConstant(value string) string {
	if g.oneIn(4) {
		name := g.newName("literal")
		g.line("%s := %s", name, value)
		return name
	}
	name := g.newName(g.name + "table")
	g.packageLevel = append(g.packageLevel, fmt.Sprintf("var %s = %s\n", name, value))
	return name
}

// constantOf returns a literal of constants.
func (g *generator) constantOf(s *shape) string {
	return g.literalOf(s, func(t scalar) string {
		if t == boolType {
			return strconv.FormatBool(g.oneIn(2))
		}
		return g.untypedConstant(t)
	})
}

// tableOfNumbers declares a constant array, or a slice of all of one.
func (g *generator) tableOfNumbers() slice {
	table := slice{elem: pick(g, numberTypes...), length: pick(g, 2, 9, g.between(3, 40), 256)}
	value := g.constantOf(arrayShape(table.length, scalarShape(table.elem)))
	switch g.rng.IntN(4) {
	case 0:
		value = "(&" + value + ")[:]"
	case 1:
		value = fmt.Sprintf("func() (t [%d]%s) {\nfor n := range t {\nt[n] = %[2]s(mix(uint64(n), %d) >> 40)\n}\nreturn t\n}()",
			table.length, table.elem, g.rng.Uint32())
	}
	table.text = g.declareConstant(value)
	return table
}

// lookUp reads a table of numbers, by an index or through a slice.
func (g *generator) lookUp() {
	table := g.tableOfNumbers()
	switch g.rng.IntN(4) {
	case 0:
		g.sliceAndUse(table, false)
	case 1:
		g.declare(table.elem, "at(%s[:], %s)", table.text, g.index(table.length))
	default:
		g.declare(table.elem, "%[1]s[%[2]s] + %[1]s[%[3]d]", table.text, g.index(table.length), g.between(0, table.length-1))
	}
}

// lookUpIndex indexes an argument with what a table holds, which reaches its last element. As a hazard, it passes that.
func (g *generator) lookUpIndex() {
	indices := make([]string, g.between(2, 12))
	for n := range indices {
		indices[n] = fmt.Sprint(g.rng.IntN(compare.LenC))
	}
	indices[g.rng.IntN(len(indices))] = fmt.Sprint(compare.LenC - 1 + oneIf(g.takeHazard()))
	table := g.declareConstant(fmt.Sprintf("[...]%s{%s}", pick(g, uint8Type, int16Type, int32Type, intType), strings.Join(indices, ", ")))
	g.declare(sliceC.elem, "c[%s[%s]]", table, g.safeIndex(int64(len(indices))))
}

// readConstantAggregate reads a part of a constant struct or of a table of structs, or copies one of those.
func (g *generator) readConstantAggregate() {
	element := pick(g, vecShape, ringShape, bodyShape, recordShape)
	whole := element
	if g.oneIn(2) {
		whole = arrayShape(g.between(2, 5), element)
	}
	constant := place{text: g.declareConstant(g.constantOf(whole)), shape: whole}
	switch {
	case g.oneIn(2):
		part := g.scalarWithin(constant)
		g.declare(part.scalar, "%s", part.text)
	case whole == element:
		g.declareAggregate(element, constant.text)
	default:
		g.declareAggregate(element, fmt.Sprintf("%s[%s]", constant.text, g.index(whole.length)))
	}
}

// stringOf returns a string constant of so many bytes. Cutting it to that length may leave part of a rune.
func (g *generator) stringOf(length int64) string {
	var text string
	for int64(len(text)) < length {
		text += pick(g, "0", "a", "Z", " ", "%", "`", "\x00", "\xff", "é", "€", "😀")
	}
	return strconv.Quote(text[:length])
}

// readString indexes, slices, compares or ranges over a constant string, or one of several.
func (g *generator) readString() {
	length := g.between(2, 20)
	text := g.stringOf(length)
	switch choice := g.rng.IntN(4); {
	case choice == 0:
		text = g.declareConstant(text)
	case choice == 1 && !g.straight:
		text = fmt.Sprintf("choose(%s, %s, %s)", g.condition(0), text, g.stringOf(length+1))
	case choice == 2:
		list := g.declareConstant(fmt.Sprintf("[]string{%s, %s, %[1]s}", text, g.stringOf(length+2)))
		text = fmt.Sprintf("%s[%s]", list, g.safeIndex(3))
	}
	if g.oneIn(2) {
		g.declare(uint8Type, "%s[%s]", text, g.index(length))
		return
	}

	part := g.newName("text")
	g.line("%s := %s", part, g.endOf(slice{text: text, length: length}, g.takeHazard()))
	g.hash(intType, "len("+part+")")
	if !g.straight {
		g.line("for at, r := range %s {\nh = mix(h, uint64(at)<<32+uint64(r))\n}", part)
		g.declare(boolType, "%s %s %s", part, pick(g, "==", "<", ">="), g.stringOf(g.between(0, 2)))
	}
}

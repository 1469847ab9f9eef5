package frontend

// This file gives instructions their positions.
//
// A generated file must not change much when a comment moves its kernels down, and a
// fault must name the line as it is now. So the IR there has a declaration's name for
// a file and the number of a node for a line, as in
//
//	line "halve" 14
//
// and a program turns these into lines when it checks the source.

import (
	"go/token"
	"path/filepath"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// position returns what an instruction from pos carries until [manifestBuilder.locate] replaces it.
func (p *program) position(pos token.Pos) ir.Pos { return ir.Pos{Line: int(pos)} }

// locate writes the text of an instance, and then gives its IR the lines that it has today.
func (b *manifestBuilder) locate(inst *Instance) {
	var from []token.Pos // the position in the source of each instruction
	var current, currentStatement ir.Pos
	for v := range source.Instrs(inst.IR) {
		pos := token.Pos(v.Pos.Line)
		from = append(from, pos)
		node, statement := b.nodeAt(pos)
		// Only a fault needs more than its statement, and each new position is a line of text.
		if canFault := v.Op.IsCheck() || v.Op == ir.Panic; canFault || statement != currentStatement {
			current = node
			currentStatement = statement
		}
		v.Pos = current
	}
	inst.Text = inst.IR.String()
	for v := range source.Instrs(inst.IR) {
		v.Pos = b.lineAt(from[0])
		from = from[1:]
	}
}

// nodeAt returns the position of the node at pos and that of its statement, as the text of IR has them.
func (b *manifestBuilder) nodeAt(pos token.Pos) (node, statement ir.Pos) {
	file := b.fset.File(pos)
	var d *listedDeclaration
	if pkg := b.owners[file]; pkg != nil {
		d = b.listed[b.declarationAt(pkg, pos)]
	}
	if d == nil { // as in a method that a type has from the standard library
		return ir.Pos{}, ir.Pos{}
	}
	d.hasCode = true
	number, around := d.outline.NodeAt(file.Offset(pos))
	return ir.Pos{File: d.qualified, Line: number}, ir.Pos{File: d.qualified, Line: around}
}

func (p *program) lineAt(pos token.Pos) ir.Pos {
	if !pos.IsValid() {
		return ir.Pos{}
	}
	at := p.fset.Position(pos)
	return ir.Pos{File: filepath.Base(at.Filename), Line: at.Line}
}

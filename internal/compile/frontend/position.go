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
	"path"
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
	inst.Located = b.located(inst.IR, from)
	for v := range source.Instrs(inst.IR) {
		v.Pos = b.lineAt(from[0])
		from = from[1:]
	}
}

// located returns the Located of an instance, given its IR and the position in the source of each instruction.
func (b *manifestBuilder) located(k *ir.Kernel, from []token.Pos) *ir.Kernel {
	k = k.Clone()
	statements := map[ir.Pos]int{}
	for _, block := range k.Blocks {
		for v := range block.Values() {
			pos := from[0]
			from = from[1:]
			_, statement := b.nodeAt(pos)
			if statement == (ir.Pos{}) {
				v.Pos = statement
				continue
			}
			if statements[statement] == 0 {
				statements[statement] = len(statements) + 1
			}
			v.Pos = ir.Pos{File: b.pathOf(pos), Line: b.fset.Position(pos).Line, Part: statements[statement]}
		}
	}
	return k
}

// pathOf names the file of a listed declaration in the same way on every machine: from the
// folder of the generated file if it is in the same module, and otherwise after its package.
func (b *manifestBuilder) pathOf(pos token.Pos) string {
	pkg := b.owners[b.fset.File(pos)]
	name := filepath.Base(b.fset.Position(pos).Filename)
	folder, err := filepath.Rel(filepath.Dir(b.unit.Path), pkg.Dir)
	if err != nil || moduleOf(pkg) != b.unit.Module {
		folder = pkg.PkgPath
	}
	return path.Join(filepath.ToSlash(folder), name)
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

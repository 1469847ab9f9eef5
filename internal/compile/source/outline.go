package source

// This file gives a declaration its hash, and finds the lines of its parts.

import (
	"cmp"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// An Outline is a declaration in its canonical form. Its nodes are numbered from 1 in the order of the text.
type Outline struct {
	File    string
	Hash    uint64
	imports []string
	fset    *token.FileSet
	nodes   []node
}

// Outline returns the declaration that every build has for a name, or nil.
func (x *Index) Outline(name string) *Outline {
	if len(x.declared[name]) != 1 || x.declared[name][0].file.constrained {
		return nil
	}
	d := x.declared[name][0]
	f := &form{shortensSlices: x.declared["len"] == nil && !mayDeclareLen(d.node)}
	switch decl := d.node.(type) {
	case *ast.FuncDecl:
		f.add(decl)
		f.addDirectives(decl.Doc)
	case *ast.ValueSpec:
		f.addValues(decl, d)
	default:
		f.add(decl)
	}
	slices.SortStableFunc(f.nodes, func(a, b node) int { return cmp.Compare(a.point, b.point) })
	return &Outline{File: d.file.name, Hash: f.hash(), imports: d.file.imports, fset: x.fset, nodes: f.nodes}
}

func (f *form) addDirectives(doc *ast.CommentGroup) {
	if doc == nil {
		return
	}
	for _, comment := range doc.List {
		if strings.HasPrefix(comment.Text, "//braid:kernel") {
			f.word(strings.Join(strings.Fields(comment.Text), " "))
		}
	}
}

// addValues appends variables, or constants with what they take from their group.
func (f *form) addValues(spec *ast.ValueSpec, d declared) {
	if d.values == nil {
		f.word("var")
		f.add(spec)
		return
	}
	whole := &ast.ValueSpec{Names: spec.Names, Type: d.values.Type, Values: d.values.Values}
	f.add(whole)
	for n := range ast.Preorder(whole) {
		if id, ok := n.(*ast.Ident); ok && id.Name == "iota" {
			f.word(strconv.Itoa(d.iota))
		}
	}
	f.nodes = []node{{spec.Pos(), spec.Pos()}} // the values may be on another constant's line
}

// NodeAt returns the number of the node at an offset in the file, and that of the statement around it.
func (o *Outline) NodeAt(offset int) (number, statement int) {
	lastUpTo := func(pos token.Pos) int {
		after, _ := slices.BinarySearchFunc(o.nodes, pos+1, func(n node, pos token.Pos) int { return cmp.Compare(n.point, pos) })
		return max(after, 1)
	}
	number = lastUpTo(o.fset.File(o.nodes[0].point).Pos(offset))
	return number, lastUpTo(o.nodes[number-1].statement)
}

// Lines returns the line that each node is on.
func (o *Outline) Lines() Lines {
	var lines Lines
	var previous Mark
	for i, n := range o.nodes {
		at := o.fset.Position(n.point)
		mark := Mark{Node: i + 1, File: filepath.Base(at.Filename), Line: at.Line}
		if mark.File != previous.File || mark.Line != previous.Line {
			lines = append(lines, mark)
		}
		previous = mark
	}
	return lines
}

package source

// This file notices when a package may have come to write a variable that kernels take for a constant.
//
// The generator has shown, with types, that the package did not write it then. A program has only
// syntax, which is enough to tell the declarations that merely read the variable, as table[i].x does, from
// those that might do more, as &table, table[:] and table.method() might. The second kind must not change.

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
)

// An Unwritten is a package-level variable that its package must go on leaving alone.
type Unwritten struct {
	Name            string
	HoldsReferences bool     // so even a copy of it may lead to a write
	Callees         []string // the functions that are given a pointer to it or a slice of it
	Hash            uint64   // see [Index.HashOfWriters]
}

func (v Unwritten) isExported() bool { return token.IsExported(v.Name) }

// HashOfWriters sums up the declarations that might write a variable.
func (x *Index) HashOfWriters(v Unwritten) uint64 {
	var hashes []uint64
	for name, list := range x.declared {
		for _, d := range list {
			if slices.Contains(v.Callees, name) || v.possibleWrite(d.node).IsValid() {
				f := form{shortensSlices: true}
				f.add(d.node)
				hashes = append(hashes, f.hash())
			}
		}
	}
	slices.Sort(hashes)
	var all form
	for _, hash := range hashes {
		all.word(strconv.FormatUint(hash, 16))
	}
	return all.hash()
}

// PossibleWriteIn returns where a file might write a variable, if any build makes it part of the package with a name.
func PossibleWriteIn(fset *token.FileSet, path string, text []byte, pkg string, v Unwritten) token.Pos {
	file, err := parser.ParseFile(fset, path, text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil || file.Name.Name != pkg {
		return token.NoPos
	}
	if _, isEverBuilt := whenBuilt(file); !isEverBuilt {
		return token.NoPos
	}
	return v.possibleWrite(file)
}

// possibleWrite returns the first mention of the variable's name in a tree that is not surely a read.
func (v Unwritten) possibleWrite(root ast.Node) (found token.Pos) {
	ast.PreorderStack(root, nil, func(n ast.Node, around []ast.Node) bool {
		if name, ok := n.(*ast.Ident); ok && name.Name == v.Name && !v.isRead(name, around) {
			found = name.Pos()
		}
		return !found.IsValid()
	})
	return found
}

// isRead reports whether a part of the variable is only copied. The nodes around it end with the innermost.
func (v Unwritten) isRead(part ast.Expr, around []ast.Node) bool {
	outer := around[:len(around)-1]
	switch parent := around[len(around)-1].(type) {
	case *ast.ParenExpr:
		return v.isRead(parent, outer)
	case *ast.IndexExpr:
		return part == parent.Index || v.isRead(parent, outer)
	case *ast.SelectorExpr:
		return part == parent.Sel || !isCalledOrKept(parent, outer) && v.isRead(parent, outer)
	case *ast.SliceExpr:
		return part != parent.X
	case *ast.UnaryExpr:
		return parent.Op != token.AND
	case *ast.BinaryExpr:
		return true
	case *ast.IncDecStmt:
		return false
	case *ast.AssignStmt:
		if slices.Contains(parent.Lhs, part) {
			return parent.Tok == token.DEFINE
		}
	case *ast.RangeStmt:
		if part != parent.X {
			return parent.Tok == token.DEFINE
		}
	}
	return !v.HoldsReferences
}

// isCalledOrKept reports whether a selector may be a method, which may have a pointer for its receiver.
func isCalledOrKept(selector ast.Expr, around []ast.Node) bool {
	switch parent := around[len(around)-1].(type) {
	case *ast.ParenExpr:
		return isCalledOrKept(parent, around[:len(around)-1])
	case *ast.BinaryExpr, *ast.UnaryExpr, *ast.IndexExpr, *ast.SelectorExpr:
		return false
	}
	return true
}

// HasVariable reports whether the package declares a variable with a name.
func (x *Index) HasVariable(name string) bool {
	return slices.ContainsFunc(x.declared[name], func(d declared) bool {
		_, isValue := d.node.(*ast.ValueSpec)
		return isValue && d.values == nil
	})
}

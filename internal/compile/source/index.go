package source

// This file reads a package's files, and finds its top-level declarations by name.

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"strconv"
	"strings"
)

// An Index holds what any build of a package declares. A method is named like T.M.
type Index struct {
	fset     *token.FileSet
	declared map[string][]declared
}

// A declared is a function, or one specification of a type, constants or variables.
type declared struct {
	file *file
	node ast.Node

	// A constant's place in its group, and the specification whose type and values it has.
	iota   int
	values *ast.ValueSpec
}

type file struct {
	name        string
	imports     []string // as Import spells them
	constrained bool     // some builds leave it out
}

// Read indexes the files of the package with a name, and those of its tests if asked.
func Read(files fs.FS, name string, tests bool) (*Index, error) {
	entries, err := fs.ReadDir(files, ".")
	if err != nil {
		return nil, err
	}
	index := &Index{fset: token.NewFileSet(), declared: map[string][]declared{}}
	for _, entry := range entries {
		if entry.IsDir() || !isSourceFile(entry.Name(), tests) {
			continue
		}
		text, err := fs.ReadFile(files, entry.Name())
		if err != nil {
			return nil, err
		}
		// A file that does not parse is outside this build, or the compiler reports it.
		syntax, _ := parser.ParseFile(index.fset, entry.Name(), text, parser.ParseComments|parser.SkipObjectResolution)
		if syntax.Name.Name == name {
			index.addFile(entry.Name(), syntax)
		}
	}
	index.addMethodsOfAliases()
	return index, nil
}

func isSourceFile(name string, tests bool) bool {
	switch {
	case path.Ext(name) != ".go", name[0] == '.', name[0] == '_':
		return false
	case IsGenerated(name):
		return false
	}
	return tests || !strings.HasSuffix(name, "_test.go")
}

func (x *Index) addFile(name string, syntax *ast.File) {
	always, ever := whenBuilt(syntax)
	if !ever {
		return
	}
	f := &file{name: name, constrained: !always}
	for _, spec := range syntax.Imports {
		f.imports = append(f.imports, Import(spec))
	}
	add := func(name string, d declared) { x.declared[name] = append(x.declared[name], d) }
	for _, decl := range syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			add(NameOf(decl), declared{file: f, node: decl})
		case *ast.GenDecl:
			var values *ast.ValueSpec
			for i, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					add(spec.Name.Name, declared{file: f, node: spec})
				case *ast.ValueSpec:
					if decl.Tok == token.CONST && spec.Values != nil {
						values = spec
					}
					for _, id := range spec.Names {
						add(id.Name, declared{file: f, node: spec, iota: i, values: values})
					}
				}
			}
		}
	}
}

// addMethodsOfAliases also lists A.M as T.M, where A is an alias of T.
func (x *Index) addMethodsOfAliases() {
	for name := range x.Names() {
		receiver, method, isMethod := strings.Cut(name, ".")
		if !isMethod {
			continue
		}
		if target := x.aliased(receiver); target != receiver {
			x.declared[target+"."+method] = append(x.declared[target+"."+method], x.declared[name]...)
		}
	}
}

// aliased returns the name of the type that a name stands for.
func (x *Index) aliased(name string) string {
	seen := map[string]bool{}
	for len(x.declared[name]) > 0 && !seen[name] {
		seen[name] = true
		if spec, ok := x.declared[name][0].node.(*ast.TypeSpec); ok && spec.Assign.IsValid() {
			name = baseName(spec.Type)
		}
	}
	return name
}

// Import spells an import as its path, or as name=path.
func Import(spec *ast.ImportSpec) string {
	imported, _ := strconv.Unquote(spec.Path.Value) // the parser has reported a bad one
	if spec.Name == nil {
		return imported
	}
	return spec.Name.Name + "=" + imported
}

// NameOf returns the name by which an index knows a function or a specification.
// It is "_" if that declares nothing.
func NameOf(decl ast.Node) string {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv.NumFields() > 0 {
			return baseName(decl.Recv.List[0].Type) + "." + decl.Name.Name
		}
		return decl.Name.Name
	case *ast.TypeSpec:
		return decl.Name.Name
	case *ast.ValueSpec:
		for _, id := range decl.Names {
			if id.Name != "_" {
				return id.Name
			}
		}
	}
	return "_"
}

// baseName returns T for a type such as *T[E].
func baseName(t ast.Expr) string {
	for n := range ast.Preorder(t) {
		if id, ok := n.(*ast.Ident); ok {
			return id.Name
		}
	}
	return "_"
}

// Names returns the set of all that the package declares.
func (x *Index) Names() map[string]bool {
	names := map[string]bool{}
	for name := range x.declared {
		names[name] = true
	}
	return names
}

// Find returns where a name is declared, if it is.
func (x *Index) Find(name string) (at token.Position, found bool) {
	if len(x.declared[name]) == 0 {
		return at, false
	}
	return x.fset.PositionFor(x.declared[name][0].node.Pos(), false), true
}

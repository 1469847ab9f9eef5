package gen

// This file writes a unit's second file, which has its vector loops, and the type by which the first finds them.
//
// The first file must build without the second, so it cannot name its functions. Nor can the second
// hand them over, which would take work as the program starts, and make the linker keep them all.
// So the first file selects a name, made from a hash, in a type where that is a promoted field and nil:
//
//	type _braidVectors struct{ _braidNoVectors }
//	type _braidNoVectors struct{ v5f3c… func() _row.Loops }
//
//	… abi.Rows{…, VectorLoops: _braidVectors{}.v5f3c…}
//
// The second file declares a method of that name, which hides the field:
//
//	//go:build goexperiment.simd && amd64
//
//	func (_braidVectors) v5f3c…() _row.Loops { return _row.Loops{0: _axpyVector} }
//
//	func _axpyVector(r *_row.State, j, end int) int { … }
//
// It names nothing of the first file but the type, so the two build together even if one is stale.
// A stale method has another hash, and hides nothing.

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/frontend"
	"github.com/braid-gpu/braid/internal/compile/gotext"
	"github.com/braid-gpu/braid/internal/compile/source"
)

const vectorConstraint = "//go:build goexperiment.simd && amd64"

// vectorPath returns that of the second file of a unit.
func vectorPath(path string) string {
	return filepath.Join(filepath.Dir(path), source.VectorFile(filepath.Base(path)))
}

// vectorContents returns the second file of a unit whose first has been written, or nil if it needs none.
func (first *writer) vectorContents() ([]byte, error) {
	w := &writer{file: newFile(vectorPath(first.unit.Path), first.unit.Names), unit: first.unit, programs: first.programs}
	w.constraint = vectorConstraint
	contents, err := w.render(w.unit.Package.Name(), func() { w.vectorDeclarations(first.vectorTypeName()) })
	if len(w.imports) == 0 {
		return nil, nil
	}
	return contents, err
}

// vectorTypeName returns the name of the type whose methods return the unit's vector loops.
func (w *writer) vectorTypeName() string { return w.private(w.stem() + "Vectors") }

// vectorMethod returns the name of the method that returns the vector loops of a program.
func (p rowProgram) vectorMethod() string { return fmt.Sprintf("v%016x", p.vectorKey) }

// vectorPrograms yields the programs that have vector loops, with their kernels. It skips
// those that repeat an earlier one, as the instance for int64 does that for int.
func (w *writer) vectorPrograms(yield func(*frontend.Kernel, rowProgram) bool) {
	seen := map[uint64]bool{}
	for _, k := range w.unit.Kernels {
		for _, p := range w.programs[k] {
			if p.vectorKey == 0 || seen[p.vectorKey] {
				continue
			}
			seen[p.vectorKey] = true
			if !yield(k, p) {
				return
			}
		}
	}
}

// vectorType declares that type in the first file. A unit with no vector loops has it too, for a second file that is left over.
func (w *writer) vectorType() {
	var fields []string
	for _, p := range w.vectorPrograms {
		fields = append(fields, p.vectorMethod())
	}
	if fields == nil {
		w.printf("\ntype %s struct{}\n", w.vectorTypeName())
		return
	}
	fallback := w.private(w.stem() + "NoVectors")
	w.printf("\n// Methods in %s hide the fields.\n", source.VectorFile(w.name))
	w.printf("type %s struct{ %s }\n", w.vectorTypeName(), fallback)
	w.printf("type %s struct{ %s func() %s.Loops }\n", fallback, strings.Join(fields, ",\n"), w.row())
}

// vectorDeclarations writes the second file's methods, and the loops that they return.
func (w *writer) vectorDeclarations(receiver string) {
	for k, p := range w.vectorPrograms {
		name := k.Func.Name()
		var loops []string
		for number, loop := range p.Vectors {
			if text, ok := gotext.Vector(w.textFile(false), loop); ok {
				function := w.function(w.stemmed(name+"Vector"), "runs "+name+" for several indices at a time", text.String())
				loops = append(loops, fmt.Sprintf("%d: %s", number, function))
			}
		}
		w.printf("\nfunc (%s) %s() %s.Loops { return %[3]s.Loops{%s} }\n", receiver, p.vectorMethod(), w.row(), strings.Join(loops, ", "))
	}
}

package gen

// This file writes a unit's second file, which has its vector loops:
//
//	//go:build goexperiment.simd && amd64
//
//	var _ = _braidSource.Vectors(0x…, _row.Loops{0: _axpyVector})
//
//	func _axpyVector(r *_row.State, j, end int) int { … }
//
// It names nothing of the first file but that variable, so the two build together even if one is stale.

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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
	sourceName := first.private(first.stem() + "Source")
	contents, err := w.render(w.unit.Package.Name(), func() { w.vectorDeclarations(sourceName) })
	if len(w.imports) == 0 {
		return nil, nil
	}
	return contents, err
}

func (w *writer) vectorDeclarations(sourceName string) {
	var keys []uint64 // the instances for int and int64, for example, have the same
	for _, k := range w.unit.Kernels {
		name := k.Func.Name()
		for _, p := range w.programs[k] {
			if p.vectorKey == 0 || slices.Contains(keys, p.vectorKey) {
				continue
			}
			keys = append(keys, p.vectorKey)
			var loops []string
			for number, loop := range p.Vectors {
				if text, ok := gotext.Vector(w.textFile(false), loop); ok {
					function := w.function(w.stemmed(name+"Vector"), "runs "+name+" for several indices at a time", text.String())
					loops = append(loops, fmt.Sprintf("%d: %s", number, function))
				}
			}
			w.printf("\nvar _ = %s.Vectors(%#016x, %s.Loops{%s})\n", sourceName, p.vectorKey, w.row(), strings.Join(loops, ", "))
		}
	}
}

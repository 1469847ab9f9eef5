package gen

// This file writes a kernel's row loops, which package rows makes and package gotext prints:
//
//	abi.Define(…).Rows(abi.Rows{Loops: row.Loops{_axpyRow}, VectorLoops: …})
//	…
//	func _axpyRow(r *row.State, j, end int) int { … }
//
// The functions end the file, since their comments give all that follows them the user's lines.
// Their vector forms are in a second file, and are found by a hash; see vectors.go.

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"hash/fnv"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/frontend"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/gotext"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/rows"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// A rowProgram is the row loops of one instance of a kernel.
type rowProgram struct {
	*rows.Program // nil if it has none
	whyNone       error
	typeArgs      []ir.Type // nil unless its functions may serve other instances too
	// vectorKey is 0 unless it has a vector loop.
	vectorKey uint64
}

// rowProgramsOf returns one for each instance of a kernel.
func rowProgramsOf(unit *frontend.Unit, k *frontend.Kernel) []rowProgram {
	programs := make([]rowProgram, len(k.Instances))
	if k.Rank == 0 && !k.Threaded {
		return programs
	}
	for i, inst := range k.Instances {
		p := &programs[i]
		p.Program, p.whyNone = rows.Make(inst.Located)
		p.whyNone = cmp.Or(hiddenType(unit), p.whyNone)
		if p.whyNone != nil {
			p.Program = nil
			continue
		}
		if len(k.Instances) > 1 {
			p.typeArgs = scalarTypes(inst.TypeArgs)
		}
		if wantsVectors(k, p.typeArgs) {
			p.vectorKey = vectorKeyOf(inst, p.Program)
		}
	}
	return programs
}

// hiddenType returns an error if the package declares the name of a type that loops use. Only the instances of a generic one use int64.
func hiddenType(unit *frontend.Unit) error {
	for _, name := range types.Universe.Names() {
		isUsed := name == "int64" || gotext.TypeNames[ir.TypeOfKind(name)] == name
		if isUsed && unit.Names[name] {
			return errors.New("its package declares its own " + name)
		}
	}
	return nil
}

// scalarTypes returns nil unless all of some type arguments are numbers or bools.
func scalarTypes(list []types.Type) (scalars []ir.Type) {
	for _, t := range list {
		if _, isPredeclared := t.(*types.Basic); !isPredeclared || gotype.Scalar(t) == ir.Void {
			return nil
		}
		scalars = append(scalars, gotype.Scalar(t))
	}
	return scalars
}

// wantsVectors reports whether an instance should get vector loops. Those cannot
// be generic, so of a kernel for every kind of number only the instances for floats do.
func wantsVectors(k *frontend.Kernel, typeArgs []ir.Type) bool {
	const fewInstances = 4
	isFloat := len(typeArgs) > 0 && typeArgs[0].IsFloat()
	return len(k.Instances) <= fewInstances || isFloat && !slices.ContainsFunc(typeArgs, func(t ir.Type) bool { return t != typeArgs[0] })
}

// vectorKeyOf returns a hash of all that a vector loop must agree with, or 0 if there is no such loop.
func vectorKeyOf(inst frontend.Instance, p *rows.Program) uint64 {
	anyFile := gotext.File{Import: path.Base, IsImport: func(string) bool { return false }}
	hasVector := func(loop *rows.Loop) bool {
		_, ok := gotext.Vector(anyFile, loop)
		return ok
	}
	if !slices.ContainsFunc(p.Vectors, hasVector) {
		return 0
	}
	text := fmt.Sprintln(inst.Text, p.Checks)
	for _, loop := range p.Loops {
		text += gotext.Scalar(anyFile, loop).String()
	}
	hash := fnv.New64a()
	hash.Write(source.WithoutHints([]byte(text)))
	return max(hash.Sum64(), 1)
}

// textFile describes the file to package gotext.
func (f *file) textFile(isGeneric bool) gotext.File {
	return gotext.File{
		Name:   f.name,
		Import: f.importedForLoops,
		IsImport: func(name string) bool {
			for _, local := range f.imports {
				if local == name {
					return true
				}
			}
			return false
		},
		IsGeneric: isGeneric,
	}
}

// importedForLoops imports a package under a name that the user is not likely to declare later, as one might a type row or vector.
func (f *file) importedForLoops(imported string) string {
	if imported == "math" {
		return f.imported(imported, "math")
	}
	return f.imported(imported, "_"+path.Base(imported))
}

func (f *file) row() string { return f.importedForLoops(braidPath + "/abi/row") }

// function keeps a function for the end of the file, and returns its name. The comment before it takes
// back the line that the one before has left, so that a report of coverage has it in the generated file.
func (f *file) function(name, doc, text string) string {
	name = f.functionNames.fresh("_" + name)
	fmt.Fprintf(&f.functions, "\n// %s %s.\n//\n//line %s:1\nfunc %[1]s%[4]s\n", name, doc, f.name, text)
	return name
}

// rowsOf writes the functions of a kernel, and returns the abi.Rows of each instance, or "" for one that has none.
func (w *writer) rowsOf(k *frontend.Kernel) []string {
	programs := w.programs[k]
	name := k.Func.Name()
	loops := make([][]string, len(programs))
	for number := 0; ; number++ {
		has := func(p rowProgram) bool { return p.Program != nil && number < len(p.Loops) }
		if !slices.ContainsFunc(programs, has) {
			break
		}
		functions := w.mergedFunctions(programs, name+"Row", "runs "+name+" along a row", has, func(f gotext.File, p rowProgram) gotext.Text {
			return gotext.Scalar(f, p.Loops[number])
		})
		for i, function := range functions {
			if function != "" {
				loops[i] = append(loops[i], function)
			}
		}
	}
	hasSteps := func(p rowProgram) bool { return p.Program != nil && p.Steps != nil }
	steps := w.mergedFunctions(programs, name+"Steps", "runs the loops of "+name+" for a block or a tile", hasSteps, func(f gotext.File, p rowProgram) gotext.Text {
		return gotext.Steps(f, p.Steps)
	})

	descriptions := make([]string, len(programs))
	for i, p := range programs {
		if p.Program != nil {
			descriptions[i] = w.describeRows(p, loops[i], steps[i])
		}
	}
	return descriptions
}

// mergedFunctions writes one part of those programs that have it, in as few functions as Go allows. It returns the expression for each program's.
func (w *writer) mergedFunctions(programs []rowProgram, name, doc string, has func(rowProgram) bool, text func(gotext.File, rowProgram) gotext.Text) []string {
	expressions := make([]string, len(programs))
	var instances []gotext.Instance
	var owners []int
	for i, p := range programs {
		switch {
		case !has(p):
		case p.typeArgs == nil:
			expressions[i] = w.function(w.stemmed(name), doc, text(w.textFile(false), p).String())
		default:
			instances = append(instances, gotext.Instance{Text: text(w.textFile(true), p), TypeArgs: p.typeArgs})
			owners = append(owners, i)
		}
	}
	if instances == nil {
		return expressions
	}

	locals := w.taken.inner()
	var typeParams []string
	for range instances[0].TypeArgs {
		typeParams = append(typeParams, locals.fresh("E"))
	}
	functions, chosen := gotext.Merge(instances, typeParams, w.row())
	var names []string
	for _, function := range functions {
		names = append(names, w.function(w.stemmed(name), doc, function.String()))
	}
	for i, number := range chosen {
		expressions[owners[i]] = names[number] + functions[number].TypeArgs(instances[i])
	}
	return expressions
}

// stemmed returns a name that the file of a package and that of its tests do not share. Both may ask for instances of one kernel.
func (w *writer) stemmed(name string) string {
	if filepath.Base(w.unit.Path) == source.TestFile {
		return name + "T"
	}
	return name
}

func (w *writer) describeRows(p rowProgram, loops []string, steps string) string {
	fields := []string{fmt.Sprintf("Loops: %s.Loops{%s}", w.row(), strings.Join(loops, ", "))}
	if steps != "" {
		fields = append(fields, "Steps: "+steps)
	}
	if len(p.Checks) > 0 {
		var numbers []string
		for _, number := range p.Checks {
			numbers = append(numbers, strconv.Itoa(number))
		}
		fields = append(fields, "Checks: []int{"+strings.Join(numbers, ", ")+"}")
	}
	if p.ScratchBytes > 0 {
		fields = append(fields, fmt.Sprintf("Scratch: %d, Zeroed: %d", p.ScratchBytes, p.ZeroedBytes))
	}
	if p.vectorKey != 0 {
		fields = append(fields, fmt.Sprintf("VectorLoops: %s{}.%s", w.vectorTypeName(), p.vectorMethod()))
	}
	return fmt.Sprintf("%s.Rows{%s}", w.abi(), strings.Join(fields, ", "))
}

// withRows writes the call by which a definition gets its row loops, if it has any.
func (w *writer) withRows(description string) {
	if description != "" {
		w.printf(".Rows(%s)", description)
	}
}

// whyNoRows writes a comment if some instance of a kernel has no row loops.
func (w *writer) whyNoRows(k *frontend.Kernel) {
	for _, p := range w.programs[k] {
		if p.whyNone != nil {
			w.printf("// A CPU calls %s for each index: %v.\n", k.Func.Name(), p.whyNone)
			return
		}
	}
}

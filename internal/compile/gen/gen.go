// Package gen writes the Go file that carries a package's kernels: for each,
// a typed constructor, the IR for GPUs, and the loops that run it on a CPU.
//
// For a kernel axpy, the file has these parts, each written by one file here:
//
//	import (…)                                      file.go
//	var _braidSource = … abi.Recorded(…)            source.go, with the assertions of guard.go
//	type _braidVectors                              vectors.go
//	func axpyOp(r braid.Range, …) braid.Op          constructor.go
//	var _axpyKernel = … abi.Define(the source,      gen.go
//		`the IR`,
//		func(chunk *abi.Chunk) { … })           loop.go
//		.Reading(the package variables)             variable.go
//		.Rows(its row loops)                        rows.go
//	func _axpyRow(…)                                rows.go
//
// The variables get their values on first use; see lazy.go.
// The vector forms of the row loops are in a second file; see vectors.go.
// A kernel whose type parameters allow more than predeclared types has other parts; see generic.go.
//
// [Changes] compares such files with those on disk.
package gen

import (
	"cmp"
	"go/types"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/frontend"
)

// A writer builds the file of one unit.
type writer struct {
	*file
	unit   *frontend.Unit
	tables map[string]string // the names of the constants that hold shared tables, by the lines of their data

	rounded map[*frontend.Variable]string // the names that [writer.roundedVariables] has declared

	programs map[*frontend.Kernel][]rowProgram // by instance
}

// contents returns a unit's file, and that with its vector loops or nil. It declares the host struct of each given parameter.
func contents(unit *frontend.Unit, structs []frontend.Param) (first, vectors []byte, err error) {
	w := &writer{file: newFile(unit.Path, unit.Names), unit: unit, programs: map[*frontend.Kernel][]rowProgram{}}
	for _, k := range unit.Kernels {
		w.programs[k] = rowProgramsOf(unit, k)
		for param := range k.Func.Signature().TypeParams().TypeParams() {
			w.taken.names[param.Obj().Name()] = true
		}
	}
	first, err = w.render(unit.Package.Name(), func() { w.declarations(structs) })
	if err == nil {
		vectors, err = w.vectorContents()
	}
	return first, vectors, err
}

func (w *writer) declarations(structs []frontend.Param) {
	for _, p := range structs {
		w.hostStruct(p)
	}
	source := w.source()
	w.sharedTables()
	w.roundedVariables()
	w.vectorType()
	for _, k := range w.unit.Kernels {
		variable := w.private(k.Func.Name() + "Kernel")
		switch {
		case k.Requested:
			w.requestedInstance(k, source)
		case k.Open:
			w.openKernel(k, variable, source)
		default:
			w.constructor(k, lazyValue(variable)+w.instanceKey(k))
			w.kernelVariable(k, variable, source)
		}
	}
}

// kernelVariable declares the variable that holds a kernel's definition.
// That of a generic kernel is a map, with the type arguments of each instance as its key.
func (w *writer) kernelVariable(k *frontend.Kernel, variable, source string) {
	rows := w.rowsOf(k)
	w.printf("\n")
	texts := w.irTexts(k)
	w.whyNoRows(k)
	if isGeneric := k.Instances[0].TypeArgs != nil; !isGeneric {
		w.lazyVariable(variable, w.abiPointer("Kernel"), func() {
			w.define(k, k.Instances[0], source, texts[0])
			w.withRows(rows[0])
		})
		return
	}
	mapType := "map[string]" + w.abiPointer("Kernel")
	w.lazyVariable(variable, mapType, func() {
		w.printf("%s{\n", mapType)
		for i, inst := range k.Instances {
			w.printf("%q: ", w.typeList(inst.TypeArgs))
			w.define(k, inst, source, texts[i])
			w.withRows(rows[i])
			w.printf(",\n")
		}
		w.printf("}")
	})
}

// irTexts returns an expression for the IR of each instance of a kernel. It declares
// a constant for IR that several have, as those for int and int64 mostly do.
func (w *writer) irTexts(k *frontend.Kernel) []string {
	uses := map[string]int{}
	for _, inst := range k.Instances {
		uses[inst.Text]++
	}
	constants := map[string]string{} // their names, by the IR
	var expressions []string
	for _, inst := range k.Instances {
		literal := "`\n" + w.withSharedTables(inst.Text) + "`"
		if uses[inst.Text] > 1 && constants[inst.Text] == "" {
			constants[inst.Text] = w.private(k.Func.Name() + "IR" + strconv.Itoa(len(constants)+1))
			w.printf("const %s = %s\n\n", constants[inst.Text], literal)
		}
		expressions = append(expressions, cmp.Or(constants[inst.Text], literal))
	}
	return expressions
}

// define writes the call of abi.Define for one instance, given the expression for its IR.
func (w *writer) define(k *frontend.Kernel, inst frontend.Instance, source, text string) {
	w.printf("%s.Define(%s, %s, ", w.abi(), source, text)
	w.nativeFunctions(k, inst)
	w.printf(")")
	w.variables(inst.Variables)
}

// nativeFunctions writes the arguments that give a CPU its Go code: the loop, and the combiners.
func (w *writer) nativeFunctions(k *frontend.Kernel, inst frontend.Instance) {
	w.loop(k, inst)
	for p := range frontend.Passed(inst.Params) {
		if p.HasCombiner() {
			w.printf(", %s.Combine[%s]", w.abi(), w.typeName(p.Elem))
		}
	}
}

// These import a package of Braid, and return the name that it has in the file.

func (w *writer) braid() string  { return w.imported(braidPath, "braid") }
func (w *writer) abi() string    { return w.imported(braidPath+"/abi", "abi") }
func (w *writer) kernel() string { return w.imported(braidPath+"/kernel", "kernel") }

// typeName spells a type for this file, and imports what that needs.
func (w *writer) typeName(t types.Type) string {
	return types.TypeString(t, func(pkg *types.Package) string {
		if pkg == w.unit.Package {
			return ""
		}
		return w.imported(pkg.Path(), pkg.Name())
	})
}

func (w *writer) typeList(list []types.Type) string {
	var names []string
	for _, t := range list {
		names = append(names, w.typeName(t))
	}
	return strings.Join(names, ",")
}

// typeArgs returns the brackets that instantiate something, if it is generic.
func (w *writer) typeArgs(list []types.Type) string {
	if len(list) == 0 {
		return ""
	}
	return "[" + w.typeList(list) + "]"
}

// typeParams returns the brackets that declare something, if it is generic.
func (w *writer) typeParams(list *types.TypeParamList) string {
	var params string
	for param := range list.TypeParams() {
		params += param.Obj().Name() + " " + w.typeName(param.Constraint()) + ","
	}
	if params == "" {
		return ""
	}
	return "[" + params + "]"
}

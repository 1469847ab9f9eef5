// Package gen writes the Go file that carries a package's kernels: for each,
// a typed constructor, the IR for GPUs, and the loop that calls it on a CPU.
package gen

import (
	"go/types"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/frontend"
)

// A writer builds the file of one unit.
type writer struct {
	*file
	unit *frontend.Unit
}

// contents returns a unit's file, which defines the given twins.
func contents(unit *frontend.Unit, twins []frontend.Param) ([]byte, error) {
	w := &writer{file: newFile(unit.Names), unit: unit}
	for _, k := range unit.Kernels {
		for param := range k.Func.Signature().TypeParams().TypeParams() {
			w.taken.names[param.Obj().Name()] = true
		}
	}
	return w.render(unit.Package.Name(), func() { w.declarations(twins) })
}

func (w *writer) declarations(twins []frontend.Param) {
	for _, twin := range twins {
		w.twin(twin)
	}
	source := w.source()
	for _, k := range w.unit.Kernels {
		definition := w.private(k.Func.Name() + "Kernel")
		w.constructor(k, definition)
		w.printf("\nvar %s = ", definition)
		if k.Instances[0].TypeArgs == nil {
			w.define(k, k.Instances[0], source)
			w.printf("\n")
			continue
		}
		w.printf("map[string]*%s.Kernel{\n", w.abi())
		for _, inst := range k.Instances {
			w.printf("%q: ", w.typeList(inst.TypeArgs))
			w.define(k, inst, source)
			w.printf(",\n")
		}
		w.printf("}\n")
	}
}

func (w *writer) define(k *frontend.Kernel, inst frontend.Instance, source string) {
	w.printf("%s.Define(%s, `\n%v`, ", w.abi(), source, inst.Text)
	w.loop(k, inst)
	i := 0
	for p := range frontend.Passed(inst.Params) {
		if inst.IR.Params[i].Combiner != nil {
			w.printf(", %s.Combine[%s]", w.abi(), w.typeName(p.Elem))
		}
		i++
	}
	w.printf(")")
}

func (w *writer) braid() string { return w.imported(braidPath, "braid") }
func (w *writer) abi() string   { return w.imported(braidPath+"/abi", "abi") }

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

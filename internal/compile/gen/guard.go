package gen

// This file writes the assertions that fail to compile once a package gains a declaration
// that changes what its kernels mean. It may be in a new file, which no program can see.

import (
	"go/types"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/source"
)

const guardComment = "An error here means that the package has come to hide a name that kernels use. Run go generate."

// guards writes an assertion for each absence.
//
// A file cannot import a package under a name that its own package declares, which guards
// built-ins. The generated code needs the predeclared types, so those are compared instead.
func (f *file) guards(absences []source.Absence) {
	f.builtins = nil
	var variables []string
	for _, a := range absences {
		if a.Receiver != "" {
			f.guardMethod(a)
			continue
		}
		if _, isType := types.Universe.Lookup(a.Name).(*types.TypeName); isType {
			field := strings.ToUpper(a.Name[:1]) + a.Name[1:]
			variables = append(variables, "_ "+a.Name+" = "+f.imported(guardPath, "guard")+".Basic{}."+field)
		} else {
			f.builtins = append(f.builtins, a.Name)
			variables = append(variables, "_ "+a.Name+".Builtin")
		}
	}
	if len(variables) > 0 {
		f.printf("\n// %s\nvar (\n%s\n)\n", guardComment, strings.Join(variables, "\n"))
	}
}

// guardMethod asserts that a type has no method of its own with a name. It embeds the type
// beside one that has such a field, where the method would make the name ambiguous:
//
//	func (*Outer) _() {
//		type probe struct{ Area struct{} }
//		_ = struct{ *Outer; probe }{}.Area
//	}
func (f *file) guardMethod(a source.Absence) {
	locals := f.taken.inner()
	locals.names[a.Receiver] = true
	locals.names[a.Name] = true
	receiver := a.Receiver
	if a.TypeParams > 0 {
		var params []string
		for range a.TypeParams {
			params = append(params, locals.fresh("T"))
		}
		receiver += "[" + strings.Join(params, ", ") + "]"
	}
	probe := locals.fresh("probe")
	f.printf("\n// %s\nfunc (*%s) _() {\n", guardComment, receiver)
	f.printf("type %s struct{ %s struct{} }\n", probe, a.Name)
	f.printf("_ = struct{ *%s; %s }{}.%s\n}\n", receiver, probe, a.Name)
}

package gen

// This file writes what a file has for the package variables that its kernels take for constants.

import (
	"fmt"
	"go/types"
	"regexp"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/frontend"
)

// variables writes the call by which a kernel's definition gets the variables to compare, if it has any.
func (w *writer) variables(list []*frontend.Variable) {
	if len(list) == 0 {
		return
	}
	w.printf(".Reading(\n")
	for _, v := range list {
		if v.Leeways != "" {
			w.printf("%s", w.rounded[v])
		} else {
			w.compiled(v)
		}
		w.printf(",\n")
	}
	w.printf(")")
}

// compiled writes the calls that make the abi.Variable of a package variable.
func (w *writer) compiled(v *frontend.Variable) {
	name, pointer := w.variableNames(v)
	w.printf("%s.Compiled(%q, %s, %#016x)", w.abi(), name, pointer, v.Hash)
	if len(v.Functions) > 0 {
		w.printf(".Holding(%s)", w.heldFunctions(v))
	}
	if v.Leeways != "" {
		w.printf(".Rounded(`\n%s`)", v.Leeways)
	}
	if v.Optional {
		w.printf(".IfCarried()")
	}
}

// variableNames returns what messages call a variable, and an expression for its address.
func (w *writer) variableNames(v *frontend.Variable) (name, pointer string) {
	name = v.Var.Name()
	if home := v.Var.Pkg(); home != w.unit.Package {
		name = home.Path() + "." + name
	}
	if v.Carried {
		return name, fmt.Sprintf("%s.CarriedVariable(%q)", w.imported(guardPath, "guard"), name)
	}
	return name, "&" + w.objectName(v.Var)
}

// heldFunctions returns the list of the functions that a variable holds.
func (w *writer) heldFunctions(v *frontend.Variable) string {
	var names []string
	for _, fn := range v.Functions {
		names = append(names, w.objectName(fn.Object()))
	}
	return strings.Join(names, ", ")
}

// objectName returns how the file names a package-level variable, constant or function.
func (w *writer) objectName(obj types.Object) string {
	if obj.Pkg() == w.unit.Package {
		return obj.Name()
	}
	return w.imported(obj.Pkg().Path(), obj.Pkg().Name()) + "." + obj.Name()
}

// roundedVariables declares one abi.Variable for each package variable that has leeways, which all its kernels share.
//
// These alone are made as the program starts. Where Go fuses, such a variable is compared with the bits that it
// had then, since a small write before a kernel's first op would pass for rounding. The variable has an
// initialiser that computes, so the program has work to do for it anyway.
func (w *writer) roundedVariables() {
	w.rounded = map[*frontend.Variable]string{}
	for _, k := range w.unit.Kernels {
		for _, inst := range k.Instances {
			for _, v := range inst.Variables {
				if v.Leeways != "" && w.rounded[v] == "" {
					w.rounded[v] = w.private(w.stem() + "Rounded" + strconv.Itoa(len(w.rounded)+1))
					w.printf("\nvar %s = ", w.rounded[v])
					w.compiled(v)
					w.printf("\n")
				}
			}
		}
	}
}

// tableData matches the data of a table in the text of IR, if that has more than one line.
var tableData = regexp.MustCompile(`(?m)(^\tdata \w+\n){2,}`)

// sharedTables declares a constant for the data of each table that several kernels have, so that the file holds it once.
func (w *writer) sharedTables() {
	w.tables = map[string]string{}
	seen := map[string]bool{}
	for _, k := range w.unit.Kernels {
		for _, inst := range k.Instances {
			for _, data := range tableData.FindAllString(inst.Text, -1) {
				if seen[data] && w.tables[data] == "" {
					w.tables[data] = w.private(w.stem() + "Table" + strconv.Itoa(len(w.tables)+1) + "Data")
					w.printf("\nconst %s = `\n%s`\n", w.tables[data], data)
				}
				seen[data] = true
			}
		}
	}
}

// withSharedTables returns the text of IR for a raw string, which it interrupts for each shared table.
func (w *writer) withSharedTables(text string) string {
	return tableData.ReplaceAllStringFunc(text, func(data string) string {
		if w.tables[data] == "" {
			return data
		}
		return "`+" + w.tables[data] + "+`\n"
	})
}

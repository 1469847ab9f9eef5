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
		name, pointer := w.variableNames(v)
		w.printf("%s.Compiled(%q, %s, %#016x)", w.abi(), name, pointer, v.Hash)
		if len(v.Functions) > 0 {
			w.printf(".Holding(%s)", w.heldFunctions(v))
		}
		if v.Leeways != "" {
			w.printf(".Rounded(%s)", w.leeways[v])
		}
		if v.Optional {
			w.printf(".IfCarried()")
		}
		w.printf(",\n")
	}
	w.printf(")")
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

// sharedLeeways declares a constant for the leeways of each variable that has any, so that the file holds them once.
func (w *writer) sharedLeeways() {
	w.leeways = map[*frontend.Variable]string{}
	for _, k := range w.unit.Kernels {
		for _, inst := range k.Instances {
			for _, v := range inst.Variables {
				if v.Leeways != "" && w.leeways[v] == "" {
					w.leeways[v] = w.private(w.stem() + "Leeways" + strconv.Itoa(len(w.leeways)+1))
					w.printf("\nconst %s = `\n%s`\n", w.leeways[v], v.Leeways)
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

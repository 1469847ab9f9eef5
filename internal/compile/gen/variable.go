package gen

// This file writes what a file has for the package variables that its kernels take for constants.

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/braid-gpu/braid/internal/compile/frontend"
)

// variables writes the call by which a kernel's definition gets the variables to compare, if it has any.
func (w *writer) variables(list []frontend.Variable) {
	if len(list) == 0 {
		return
	}
	w.printf(".Reading(\n")
	for _, v := range list {
		name, pointer := w.variableNames(v)
		switch {
		case v.HoldsFunctions:
			w.printf("%s.Initial(%q, %s)", w.abi(), name, pointer)
		case v.Rounds:
			w.printf("%s.Rounded(%q, %s, %#016x)", w.abi(), name, pointer, v.Hash)
		default:
			w.printf("%s.Compiled(%q, %s, %#016x)", w.abi(), name, pointer, v.Hash)
		}
		if v.Optional {
			w.printf(".IfCarried()")
		}
		w.printf(",\n")
	}
	w.printf(")")
}

// variableNames returns what messages call a variable, and an expression for its address.
func (w *writer) variableNames(v frontend.Variable) (name, pointer string) {
	home := v.Var.Pkg()
	if home == w.unit.Package {
		return v.Var.Name(), "&" + v.Var.Name()
	}
	name = home.Path() + "." + v.Var.Name()
	if v.Carried {
		return name, fmt.Sprintf("%s.CarriedVariable(%q)", w.imported(guardPath, "guard"), name)
	}
	return name, "&" + w.imported(home.Path(), home.Name()) + "." + v.Var.Name()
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

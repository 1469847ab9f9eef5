package main

// These tests change a library after its user's gen, and run a program that finds no source.

import (
	"strings"
	"testing"
)

const solverWithParts = `package solver

import (
	"example.com/solver/internal/parts"
	"example.com/solver/internal/scale"
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

type System interface{ Next(x int) int }

type arrays struct{ from, to []int }

var bias = [3]int{0, 100, 200}

//braid:kernel
func step[S System](i kernel.Index, a arrays, system S, line parts.Line) {
	a.to[i] = line.Slope*scale.Twice(system.Next(a.from[i])) + line.Offset + bias[i]
}

func Steps[S System](system S) func(braid.Range, *braid.Array[int]) braid.Op {
	return func(r braid.Range, x *braid.Array[int]) braid.Op {
		return stepOp(r, arraysArrays{from: x, to: x}, system, parts.Line{Slope: 1, Offset: 1000})
	}
}
`

func TestADeployedInstanceNoticesChangesInItsLibrary(t *testing.T) {
	linksSeveralPrograms(t)
	const withheld = "\n//braid:nosource\n"
	changes := []struct {
		name, file, old, new, suffix, want string
	}{
		{name: "nothing", file: "solver.go", want: "linear gives [1022 1142 1262]"},
		{"a helper", "internal/scale/scale.go", "2 *", "3 *", "", "scale.Twice at scale.go:3 has changed"},
		{name: "a writer", file: "solver.go", suffix: "\nfunc init() { bias[1]++ }\n", want: "example.com/solver.bias no longer has the value"},
		{"a layout", "internal/parts/parts.go", "Slope, Offset", "Offset, Slope", withheld, "the layout of one of [int int main.linear parts.Line] has changed"},
		{"the order of arrays", "solver.go", "from, to []int", "to, from []int", withheld, "example.com/solver.step has changed"},
	}
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			enterSolversUser(t)
			write(t, "solver/solver.go", solverWithParts)
			write(t, "solver/internal/parts/parts.go", "package parts\n\ntype Line struct{ Slope, Offset int }\n")
			write(t, "solver/internal/scale/scale.go", "package scale\n\nfunc Twice(x int) int { return 2 * x }\n")
			braidRuns(t, "gen")

			file := "solver/" + c.file
			write(t, file, strings.Replace(read(t, file), c.old, c.new, 1)+c.suffix)
			inLibrary(t, "gen")
			goCommand(t, "build", "-o", "program.exe")
			mentions(t, runAlone(t, "program.exe"), c.want)
		})
	}
}

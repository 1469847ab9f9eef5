package main

import (
	"strings"
	"testing"
)

// With code for each pair of its rows, this literal would be past the limit on instructions.
func TestALongLiteralOfSlicesCompiles(t *testing.T) {
	rows := strings.Repeat("x, x[1:], ", 150)
	enterModule(t, map[string]string{
		"k.go": kernelFile("p", "//braid:kernel\nfunc k(i kernel.Index, x []int) { x[0] = len([][]int{"+rows+"}[i]) }"),
	})
	braidRuns(t, "gen")
	mentions(t, read(t, "braid_gen.go"), "func kOp(")
}

package main

import "testing"

func TestAMissingImportMattersOnlyWhereAKernelUsesIt(t *testing.T) {
	enterModule(t, map[string]string{
		"k.go":    kernelFile("p", "//braid:kernel\nfunc k(i kernel.Index, x []int) { x[i] = 1 }"),
		"host.go": "package p\n\nimport \"example.com/missing\"\n\nfunc one() int { return missing.One() }\n",
	})
	braidRuns(t, "gen")
	mentions(t, read(t, "braid_gen.go"), "func kOp(")

	edit(t, "k.go", "x[i] = 1", "x[i] = one()")
	braidFails(t, "gen", "host.go:3", "could not import example.com/missing")
}

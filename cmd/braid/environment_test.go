package main

// These tests run gen in the settings and on the files that people have.

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"testing"
)

func TestVendoringBeforeTheFirstGen(t *testing.T) {
	enterModule(t, map[string]string{"p.go": kernelFile("p", doubler("k"))})
	goCommand(t, "mod", "vendor")
	braidRuns(t, "gen")
	goCommand(t, "list", "-mod=vendor", "-deps", ".")

	t.Setenv("GOARCH", "amd64")
	t.Setenv("GOEXPERIMENT", "simd")
	mentions(t, goCommand(t, "list", "-mod=vendor", "-deps", "."), "braid/abi/vector")
}

func TestBuildFlagsDoNotChangeTheOutput(t *testing.T) {
	enterModule(t, map[string]string{
		"p.go":       "package p\nimport \"example.com/user/far\"\n//braid:kernel\nfunc k(x *int) { *x = far.Get() }\n",
		"far/far.go": "package far\nfunc Get() int { return 1 }\n",
	})
	braidRuns(t, "gen")
	want := generated(t)
	settings := []string{"-cover", "-covermode=atomic -coverpkg=./...", "-trimpath -mod=mod -tags=nocuda,debug"}
	if hasCgo := goCommand(t, "env", "CGO_ENABLED") == "1\n"; hasCgo {
		settings = append(settings, "-race")
	}
	for _, flags := range settings {
		t.Setenv("GOFLAGS", flags)
		braidRuns(t, "gen")
		if !maps.Equal(generated(t), want) {
			t.Errorf("with %s, the files differ", flags)
		}
	}
}

func TestThirtyTwoBitsAreRefused(t *testing.T) {
	enterModule(t, map[string]string{"p.go": "package p\n//braid:kernel\nfunc k(x *int) { *x = 1 }\n"})
	t.Setenv("GOOS", "linux")
	t.Setenv("GOARCH", "386")
	braidFails(t, "gen", "GOARCH", "needs 64 bits")
	if !*thorough { // the rest compiles the standard library
		return
	}
	out, _ := exec.CommandContext(t.Context(), "go", "build", "github.com/braid-gpu/braid/abi").CombinedOutput()
	mentions(t, string(out), "Braid needs a 64-bit processor")
}

func TestSymbolicLinks(t *testing.T) {
	enterModule(t, map[string]string{
		"kernel.txt":  "package p\nimport \"example.com/user/far\"\n//braid:kernel\nfunc k(x *int) { *x = far.One }\n",
		"far/one.txt": "package far\nconst One = 1\n",
	})
	if err := errors.Join(os.Symlink("kernel.txt", "p.go"), os.Symlink("one.txt", "far/one.go")); err != nil {
		t.Skip(err)
	}
	braidFails(t, "gen", "p.go", "symbolic link", "//braid:nosource")
	wantGenerated(t)

	ok(t, os.Rename("kernel.txt", "p.go"))
	braidRuns(t, "gen") // a helper's link is read from disk instead
	wantGenerated(t, "braid_gen.go")
	goCommand(t, "build")
}

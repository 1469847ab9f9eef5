package math32_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// Go's compiler for arm64 fuses a multiplication and an addition wherever the language lets it.
// Only in float64, where the functions' products are exact, does that change nothing.
func TestGoFusesNoFloat32(t *testing.T) {
	build := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-S", "./testdata/products",
		".")
	build.Env = append(os.Environ(), "GOARCH=arm64")
	listing, err := build.CombinedOutput()
	if err != nil || !strings.Contains(string(listing), "FMULS") {
		t.Fatalf("there is no listing: %v\n%s", err, listing)
	}
	for _, line := range regexp.MustCompile(`.*\tFN?M(ADD|SUB)S\t.*`).FindAll(listing, -1) {
		t.Errorf("%s", line)
	}
}

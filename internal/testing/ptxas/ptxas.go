// Package ptxas lets tests check PTX with NVIDIA's assembler, which needs no GPU.
// The environment variable BRAID_PTXAS names the program.
package ptxas

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const variable = "BRAID_PTXAS"

// SkipIfMissing skips a test unless there is an assembler.
func SkipIfMissing(t *testing.T) {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skip(variable + " does not name the assembler")
	}
}

// Assemble fails a test if the assembler has an error or a warning for a module.
func Assemble(t *testing.T, text string) {
	t.Helper()
	source := filepath.Join(t.TempDir(), "module.ptx")
	if err := os.WriteFile(source, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), os.Getenv(variable), "-arch=sm_90", "--warning-as-error", "-o", source+".cubin", source)
	if out, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

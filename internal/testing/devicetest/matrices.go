package devicetest

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
)

// MatrixFile returns the path of a file of the SuiteSparse Matrix Collection, for
// the test of an example. Those are not part of Braid, so it skips the test unless
// the file is in the folder BRAID_MATRICES, or in shared/matrices beside the module.
func MatrixFile(t testing.TB, name string) string {
	t.Helper()
	folder := os.Getenv("BRAID_MATRICES")
	path := filepath.Join(cmp.Or(folder, "../../../shared/matrices"), name)
	if _, err := os.Stat(path); err != nil && folder == "" {
		t.Skipf("set BRAID_MATRICES to a folder that has %s", name)
	}
	return path
}

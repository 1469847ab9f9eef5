package host

import (
	"os"
	"os/exec"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func openCPU(t testing.TB) *braid.Device {
	t.Helper()
	dev, err := braid.Open("cpu")
	OK(t, err)
	t.Cleanup(func() { OK(t, dev.Close()) })
	return dev
}

const childVariable = "BRAID_TEST_CHILD"

// isChild reports whether this process was started by runInChild.
func isChild() bool { return os.Getenv(childVariable) != "" }

// runInChild runs the current test again, alone in a new process, and returns its output.
func runInChild(t *testing.T, environment ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(append(os.Environ(), childVariable+"=1"), environment...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

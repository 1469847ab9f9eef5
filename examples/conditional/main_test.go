package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

const asProgram = "BRAID_TEST_MAIN"

// Kernels print straight to file descriptor 2, so the test binary doubles as the program.
func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	m.Run()
}

// countdown returns the lines of ten passes, each starting with those in before.
func countdown(before string) string {
	return strings.Join(Sequence(10, func(i int) string { return fmt.Sprintf("%s  left: %d\n", before, 9-i) }), "")
}

func TestOutput(t *testing.T) {
	want := "if x=0\n  odd: false\n" +
		"if x=1\n  odd: true\n  visited 1\n" +
		"do-while x=10\n" + countdown("  visited 1\n  visited 2\n") +
		"while x=0\n  left: 0\n  visited 1\n" +
		"while x=10\n" + countdown("") + "  visited 1\n" +
		"if-else x=0\n  odd: false\n  visited 0\n" +
		"if-else x=1\n  odd: true\n  visited 1\n" +
		"switch x=0\n  index: 0\n  visited 0\n" +
		"switch x=1\n  index: 1\n  visited 1\n" +
		"switch x=2\n  index: 2\n  visited 2\n" +
		"switch x=3\n  index: 3\n  visited 3\n" +
		"switch x=4\n  index: 4\n"
	Real(t, func(t *testing.T, dev *braid.Device) {
		self, err := os.Executable()
		OK(t, err)
		cmd := exec.CommandContext(Context(t), self)
		cmd.Env = append(os.Environ(), asProgram+"=1", "BRAID_DEVICE="+dev.Info().ID)
		got, err := cmd.CombinedOutput()
		if want := fmt.Sprintf("device: %v\n%s", dev, want); err != nil || string(got) != want {
			t.Errorf("the program ended with %v and printed\n%s\nwant\n%s", err, got, want)
		}
	})
}

package randrows

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/backend/cpu/rowloop"
	"github.com/braid-gpu/braid/internal/testing/devicetest"
)

var (
	seed    = flag.Uint64("seed", 1, "selects the kernels")
	first   = flag.Int("first", 0, "the number of the first kernel")
	kernels = flag.Int("kernels", 150, "how many kernels to compare")
	keep    = flag.Bool("keep", false, "keep the folder with the last kernels")
)

// kernelsPerPackage bounds the memory that Go's compiler needs.
const kernelsPerPackage = 500

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func TestEveryFormMatchesTheFunction(t *testing.T) {
	devicetest.SkipIfGoFuses(t)
	devicetest.SkipUnlessConversionsAreAMD64s(t)
	dir, err := os.MkdirTemp(".", "_rows")
	devicetest.OK(t, err)
	if !*keep {
		t.Cleanup(func() { devicetest.OK(t, os.RemoveAll(dir)) })
	}

	tally := map[string]int{}
	for done := 0; done < *kernels; done += kernelsPerPackage {
		devicetest.OK(t, Write(dir, *seed, *first+done, min(kernelsPerPackage, *kernels-done)))
		goCommand(t, "tool", "braid", "gen", dir)
		// Without a package argument, go test shows the output of a test that passes.
		for line := range strings.Lines(goCommand(t, "test", "-C", dir, "-vet=off")) {
			var what string
			var count int
			if _, err := fmt.Sscanf(line, "tally %s %d", &what, &count); err == nil {
				tally[what] += count
			}
		}
	}
	t.Log(tally)

	leastPercent := map[string]int{"kernels": 100, "rows": 80, "tiles": 2, "barriers": 15, "caught": 1}
	if rowloop.HasVectors() {
		leastPercent["vectors"] = 40
	}
	for what, percent := range leastPercent {
		if *kernels >= 100 && 100*tally[what] < percent**kernels {
			t.Errorf("%d of %d kernels count as %q, want %d%%", tally[what], *kernels, what, percent)
		}
	}
}

func TestTheSeedDecidesTheKernel(t *testing.T) {
	for number := range 50 {
		want := newGenerator(7, number).kernel()
		if newGenerator(7, number).kernel() != want {
			t.Errorf("the same seed gave two different kernels of number %d", number)
		}
		if newGenerator(8, number).kernel() == want {
			t.Errorf("two seeds gave the same kernel of number %d", number)
		}
	}
}

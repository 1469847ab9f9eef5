package main

import (
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

var huge = flag.Bool("huge", false, "also solve the largest grid on the CPU")

func TestAnswers(t *testing.T) {
	for _, c := range []struct {
		rows, cols int
		tol        float64
		want       string
	}{
		{1, 1, 0.1, "sweeps=1 crc32=c7f813e9"},
		{2, 2, 0.1, "sweeps=1 crc32=a74479cb"},
		{100, 37, 0.01, "sweeps=992 crc32=cc12796b"},
		{256, 256, 0.1, "sweeps=256 crc32=b8193828"},
		{1024, 1024, 0.1, "sweeps=256 crc32=8ee96bd3"},
		{4096, 4096, 0.1, "sweeps=256 crc32=d9260d2f"},
	} {
		t.Run(fmt.Sprint(c.rows, "x", c.cols), func(t *testing.T) {
			on, cells := Each, c.rows*c.cols
			if cells > 10_000 {
				on = Real
			}
			on(t, func(t *testing.T, dev *braid.Device) {
				isTooSlow := cells > 1e6 && testing.Short() || cells > 1e7 && !*huge
				if isTooSlow && !IsGPU(dev) {
					t.Skip("slow on a CPU")
				}
				sweeps, crc, err := solve(t.Context(), dev, c.rows, c.cols, c.tol)
				OK(t, err)
				if got := fmt.Sprintf("sweeps=%d crc32=%08x", sweeps, crc); got != c.want {
					t.Errorf("got %s, want %s", got, c.want)
				}
			})
		})
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for i, c := range []struct {
		flag string
		err  error
	}{
		{"-rows", run(0, 5, 0.1, "")},
		{"-cols", run(5, -1, 0.1, "")},
		{"-tol", run(5, 5, 0, "")},
		{"-tol", run(5, 5, math.NaN(), "")},
		{"-tol", run(5, 5, math.Inf(1), "")},
		{"-dot", run(5, 5, 0.1, t.TempDir())},
	} {
		if c.err == nil || !strings.HasPrefix(c.err.Error(), c.flag) {
			t.Errorf("case %d gives %v, want an error about %s", i, c.err, c.flag)
		}
	}
	Fails(t, run(1<<20, 1<<20, 0.1, ""), braid.ErrOutOfMemory)
}

func TestNoEdgeIsMissing(t *testing.T) {
	CheckFlow(t, func(f *flow.Flow) { submit(f, 8, 8, 0.1, []int{0}, io.Discard) })
}

func TestTheGraphIsDrawn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jacobi.dot")
	OK(t, run(8, 8, 0.1, path))
	text, err := os.ReadFile(path)
	OK(t, err)
	for _, want := range []string{"digraph", "DoWhile", "relax", "commit", "moving?"} {
		if !strings.Contains(string(text), want) {
			t.Errorf("%q is missing from\n%s", want, text)
		}
	}
}

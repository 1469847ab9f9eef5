package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/internal/mtx"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func pattern(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "graph.mtx")
	OK(t, os.WriteFile(path, []byte("%%MatrixMarket matrix coordinate pattern general\n"+text), 0o600))
	return path
}

func prints(t *testing.T, path, start string, lines int) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		var out strings.Builder
		OK(t, run(Context(t), dev, path, &out))
		if got := out.String(); !strings.HasPrefix(got, start) || strings.Count(got, "\n") != lines {
			t.Errorf("got\n%swant %d lines that start with\n%s", got, lines, start)
		}
	})
}

func TestSmallGraphs(t *testing.T) {
	// With one edge, r₁ = 0.075 + 0.425·r₂ and r₁ + r₂ = 1, so r₁ = 20/57.
	prints(t, pattern(t, "2 2 2\n1 2\n1 2\n"), "2 0.64912281\n1 0.35087719\n", 2)
	prints(t, pattern(t, "3 3 3\n1 2\n2 3\n3 1\n"), "1 0.33333333\n2 0.33333333\n3 0.33333333\n", 3)
	prints(t, pattern(t, "20 20 0\n"), "1 0.05000000\n2 0.05000000\n", 10)
}

func TestValuesAreIgnoredButTheZerosOfAnArrayAreNoEdges(t *testing.T) {
	for _, text := range []string{"coordinate real general\n2 2 1\n1 2 nan\n", "array real general\n2 2\n0\n0\n2.5D+00\n0\n"} {
		path := filepath.Join(t.TempDir(), "graph.mtx")
		OK(t, os.WriteFile(path, []byte("%%MatrixMarket matrix "+text), 0o600))
		prints(t, path, "2 0.64912281\n1 0.35087719\n", 2)
	}
}

func TestRealGraphs(t *testing.T) {
	prints(t, MatrixFile(t, "karate.mtx"), "34 0.10091918\n1 0.09699729\n33 0.07169323\n", 10)
	prints(t, MatrixFile(t, "west0067.mtx"), "20 0.03945171\n31 0.03144835\n49 0.02600929\n", 10)
}

func TestBadFilesAreNamed(t *testing.T) {
	for text, want := range map[string]string{"2 3 0\n": "square", "0 0 0\n": "empty", "2 2 1\n1 3\n": "graph.mtx: line 3"} {
		if err := run(t.Context(), nil, pattern(t, text), os.Stdout); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want an error that says %q", text, err, want)
		}
	}
}

func TestNoEdgeIsMissing(t *testing.T) {
	edges := mtx.New(2, 2, []mtx.Entry{{Row: 0, Col: 1, Val: 1}})
	CheckFlow(t, func(f *flow.Flow) { submit(f, edges, make([]float64, 2)) })
}

package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/internal/mtx"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// plainSearch is search in plain Go.
func plainSearch(edges *mtx.Matrix) []int32 {
	distances := slices.Repeat([]int32{unreached}, edges.Rows)
	distances[0] = 0
	for queue := []int32{0}; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		for _, w := range edges.Col[edges.Start[v]:edges.Start[v+1]] {
			if distances[w] == unreached {
				distances[w] = distances[v] + 1
				queue = append(queue, w)
			}
		}
	}
	return distances
}

func searchesAsPlainGo(t *testing.T, edges *mtx.Matrix) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		got, err := search(Context(t), dev, edges)
		OK(t, err)
		Equal(t, got, plainSearch(edges))
	})
}

func TestRandomGraphs(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int32{1, 40, 1500} {
		entries := Sequence(3*int(n), func(int) mtx.Entry { return mtx.Entry{Row: r.Int32N(n), Col: r.Int32N(n), Val: 1} })
		searchesAsPlainGo(t, mtx.New(int(n), int(n), entries))
	}
}

func TestRealGraphs(t *testing.T) {
	for _, name := range []string{"karate.mtx", "west0067.mtx"} {
		edges, err := mtx.Open(MatrixFile(t, name))
		OK(t, err)
		searchesAsPlainGo(t, edges)
	}
}

func TestOutput(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		for text, want := range map[string]string{
			"5 5 4\n1 2\n1 3\n3 4\n5 1\n": "vertices at each distance: [1 2 1]\nunreached: 1\n",
			"2 2 0\n":                     "vertices at each distance: [1]\nunreached: 1\n",
			"2 3 0\n":                     "that of a graph is square",
		} {
			path := filepath.Join(t.TempDir(), "graph.mtx")
			OK(t, os.WriteFile(path, []byte("%%MatrixMarket matrix coordinate pattern general\n"+text), 0o600))
			var out strings.Builder
			if err := run(Context(t), dev, path, &out); err != nil {
				out.WriteString(err.Error())
			}
			if !strings.Contains(out.String(), want) {
				t.Errorf("%q gives %q, want %q", text, out.String(), want)
			}
		}
	})
}

func TestNoEdgeIsMissing(t *testing.T) {
	edges := mtx.New(2, 2, []mtx.Entry{{Row: 0, Col: 1, Val: 1}})
	CheckFlow(t, func(f *flow.Flow) { submit(f, edges, []int32{0, unreached}) })
}

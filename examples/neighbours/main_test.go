package main

import (
	"bytes"
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// stepByAllPairs moves each bird without noise, and without cells.
func stepByAllPairs(w world, flock []bird) []bird {
	return Sequence(len(flock), func(i int) bird {
		var u, v float32
		for _, other := range flock {
			if w.areNear(flock[i], other) {
				u += other.u
				v += other.v
			}
		}
		return w.moved(flock[i], u, v, 0.5)
	})
}

func TestCellsFindTheNeighboursThatAllPairsDo(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, side := range []int{3, 9} {
			w, flock := world{side: side, speed: 0.5}, scatter(4*side*side, side)
			want := stepByAllPairs(w, flock)
			f := flow.New(dev)
			simulate(f, w, flock, make([]int32, side*side), 1)
			OK(t, f.Finish(Context(t)))
			for _, b := range want {
				distance := func(a bird) float64 { return math.Hypot(float64(a.x-b.x), float64(a.y-b.y)) }
				got := slices.MinFunc(flock, func(p, q bird) int { return cmp.Compare(distance(p), distance(q)) })
				if distance(got) > 1e-4 { // the headings are added in another order
					t.Fatalf("with side %d no bird is %v; the nearest is %v", side, b, got)
				}
			}
		}
	})
}

func load(t *testing.T, folder, name string) *mat.Dense {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(folder, name))
	OK(t, err)
	var m mat.Dense
	OK(t, npy.Read(bytes.NewReader(data), &m))
	return &m
}

func TestAQuietFlockAlignsAndIsSaved(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		o := options{birds: 400, side: 8, steps: 100, noise: 0.3, folder: t.TempDir()}
		aligned, err := run(Context(t), dev, o)
		OK(t, err)
		if aligned < 0.9 {
			t.Errorf("the alignment is %v, want nearly 1", aligned)
		}
		birds, density := load(t, o.folder, "birds.npy"), load(t, o.folder, "density.npy")
		counted := mat.NewDense(o.side, o.side, nil)
		for i := range o.birds {
			row, col := world{side: o.side}.cellOf(bird{x: float32(birds.At(i, 0)), y: float32(birds.At(i, 1))})
			counted.Set(row, col, counted.At(row, col)+1)
		}
		if !mat.Equal(density, counted) {
			t.Errorf("the density is\n%v\nand the birds are\n%v", mat.Formatted(density), mat.Formatted(counted))
		}
	})
}

func TestBadFlags(t *testing.T) {
	for name, o := range map[string]options{
		"-birds": {side: 3},
		"-side":  {birds: 1, side: 2},
		"-steps": {birds: 1, side: 3, steps: -1},
		"-noise": {birds: 1, side: 3, noise: math.NaN()},
	} {
		if _, err := run(t.Context(), nil, o); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("got error %v, want one about %s", err, name)
		}
	}
}

func TestNoEdgeIsMissing(t *testing.T) {
	CheckFlow(t, func(f *flow.Flow) { simulate(f, world{side: 3}, scatter(40, 3), make([]int32, 9), 2) })
}

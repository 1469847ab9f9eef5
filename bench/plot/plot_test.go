package main

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

// The figures are round numbers that make the geometry easy to check, not measurements.
const input = `device A <GPU> & co
alpha n=1 braid sweeps=9 us/sweep=2.00
beta braid-pinned GB/s=10
gamma n=2 braid ms=1 MB=5
skipped the JAX peer: no jax
device A <GPU> & co
alpha n=1 fused sweeps=9 us/sweep=1.00
alpha n=1 openmp threads=4 sweeps=9 us/sweep=100.0
beta GB/s=40
`

func TestBarsAreToScaleAndBestFirst(t *testing.T) {
	var out strings.Builder
	if err := run(strings.NewReader(input), []string{"beta", "alpha"}, &out); err != nil {
		t.Fatal(err)
	}
	var svg struct {
		Texts []string `xml:"text"`
		Rects []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
		Cuts []struct{} `xml:"path"`
	}
	if err := xml.Unmarshal([]byte(out.String()), &svg); err != nil {
		t.Fatalf("%v in\n%s", err, &out)
	}
	want := []string{
		"beta", "GB/s, higher is better", "CUDA", "40", "Braid pinned", "10",
		"alpha n=1", "µs/sweep, lower is better", "CUDA fused", "1.00", "Braid", "2.00", "OpenMP (CPU)", "100.0",
		"Measured on A <GPU> & co",
	}
	if !slices.Equal(svg.Texts, want) {
		t.Errorf("got texts %q, want %q", svg.Texts, want)
	}
	var widths []string
	for _, r := range svg.Rects[1:] {
		widths = append(widths, r.Width)
	}
	if want := []string{"140.0", "35.0", "17.5", "35.0", "140.0"}; !slices.Equal(widths, want) || len(svg.Cuts) != 1 {
		t.Errorf("got widths %v with %d cut, want %v with the last cut", widths, len(svg.Cuts), want)
	}
}

func TestBlockedPeerIsComparedWithTheOtherForms(t *testing.T) {
	const lines = `jacobi n=256 braid sweeps=256 us/sweep=4.00
jacobi n=256 strips sweeps=256 crc32=b8193828 us/sweep=2.00
jacobi n=256 tiles sweeps=256 crc32=b8193828 us/sweep=1.00
skipped Jacobi in tiles at 1024: too little shared memory
jacobi n=256 persistent sweeps=256 us/sweep=3.00
`
	r, err := parse(strings.NewReader(lines))
	if err != nil {
		t.Fatal(err)
	}
	if len(r.charts) != 1 {
		t.Fatalf("got %d charts, want 1", len(r.charts))
	}
	picture := r.svg()
	var places []int
	for _, label := range []string{">CUDA tiles<", ">CUDA strips<", ">CUDA persistent<", ">Braid<"} {
		places = append(places, strings.Index(picture, label))
	}
	if places[0] < 0 || !slices.IsSorted(places) {
		t.Errorf("the bars are not tiles, strips, persistent and Braid, in that order:\n%s", picture)
	}
}

func TestAWorkloadsNameChoosesItsParts(t *testing.T) {
	const lines = `patterns-life n=256 braid us/step=2.00
lattice n=128 braid us/step=4.00
patterns-rod n=16384 braid us/step=1.00
lattice n=128 pull checksum=601c31d420e7a54e us/step=2.00
`
	for name, want := range map[string][]string{
		"patterns":     {"patterns-life n=256", "patterns-rod n=16384"},
		"patterns-rod": {"patterns-rod n=16384"},
		"lattice":      {"lattice n=128"},
	} {
		r, err := parse(strings.NewReader(lines))
		if err == nil {
			err = r.keep([]string{name})
		}
		if err != nil {
			t.Fatal(err)
		}
		var titles []string
		for _, c := range r.charts {
			titles = append(titles, c.title())
		}
		if !slices.Equal(titles, want) {
			t.Errorf("%s chooses %q, want %q", name, titles, want)
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	for in, want := range map[string]string{
		"nothing\n":                "no figures; pass",
		"\nalpha braid ms=NaN":     "line 2: ms=NaN is not",
		"alpha braid ms=0":         "ms=0 is not",
		"alpha ms=1\nalpha ms=2\n": "second figure",
		"beta ms=1":                `no figures for "alpha"`,
	} {
		var out strings.Builder
		if err := run(strings.NewReader(in), []string{"alpha"}, &out); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("%q gives error %v and %d bytes, want %q", in, err, out.Len(), want)
		}
	}
}

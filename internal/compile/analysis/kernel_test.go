package analysis_test

// These tests ask the questions that hold for every launch, of small kernels in the text form.

import (
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// parse reads a kernel of one index from its parameters and blocks.
func parse(t *testing.T, text string) *ir.Kernel {
	t.Helper()
	k, err := ir.Parse("braid-ir 1\nkernel \"k\" 1\n" + text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return k
}

func TestPatterns(t *testing.T) {
	k := parse(t, `
		array "always" i64 1
		array "sometimes" i64 1
		array "row" i64 2
		array "shifted" i64 1
		array "halfStored" 16 1
		array "wholeStored" 16 1
		b0:
			v0 = index i64 0
			v1 = const i64 8
			v2 = const i64 0
			v3 = add i64 v0 v1
			store p2 v0 v1 v0
			store p3 v3 v0
			store p4 v0 v1 v0
			store p5 v0 v1 v0
			store p5 v0 v2 v0
			v4 = lt bool v0 v1
			branch b1 b2 v4
		b1:
			store p0 v0 v0
			store p1 v0 v0
			return
		b2:
			store p0 v0 v1
			return`)
	const element = analysis.Own | analysis.Element
	const overwritten = element | analysis.Overwritten
	if got, want := analysis.Patterns(k), []analysis.Pattern{overwritten, element, analysis.Own, 0, element, overwritten}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMovesReadBeforeTheyWrite(t *testing.T) {
	const loads = `
		array "older" f32 1
		array "old" f32 1
		array "now" f32 1
		b0:
			v0 = index i64 0
			v1 = load f32 p1 v0
			v2 = load f32 p2 v0
	`
	for stores, want := range map[string][]analysis.Move{
		"store p1 v0 v2\nstore p0 v0 v1":  {{Dst: 0, Src: 1}, {Dst: 1, Src: 2}},
		"store p1 v0 v2\nstore p2 v0 v1":  nil, // a swap
		"store p0 v0 v1\nstore p0 v0 v2":  nil, // two sources
		"v3 = neg f32 v1\nstore p0 v0 v3": nil,
	} {
		if got := analysis.Moves(parse(t, loads+stores+"\nreturn")); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v, for\n%s", got, want, stores)
		}
	}
}

func TestLoopsComeBeforeThoseWithinThem(t *testing.T) {
	k := parse(t, `
		scalar "again" bool
		b0:
			v0 = arg bool p0
			jump b1
		b1:
			jump b2
		b2:
			branch b2 b3 v0
		b3:
			branch b1 b4 v0
		b4:
			return`)
	var got [][]int
	for _, loop := range analysis.Loops(k) {
		var ids []int
		for _, b := range loop.Blocks {
			ids = append(ids, b.ID)
		}
		got = append(got, ids)
	}
	if want := [][]int{{1, 2, 3}, {2}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

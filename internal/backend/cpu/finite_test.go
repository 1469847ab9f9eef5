package cpu

import (
	"fmt"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// twoRows is `for row := range 2 { x[8*row+i] = 1 }`.
const twoRows = `braid-ir 2
kernel "twoRows" 1
array "x" f64 1
b0:
	v0 = index i64 0
	v1 = const i64 0
	v2 = const i64 1
	v3 = const i64 2
	v4 = const i64 8
	v5 = const f64 1
	v6 = extent i64 p0 0
	jump b1 v1
b1:
	v7 = phi i64
	v8 = lt bool v7 v3
	branch b2 b3 v8
b2:
	v9 = mul i64 v7 v4
	v10 = add i64 v9 v0
	checkindex v10 v6
	store p0 v10 v5
	v11 = add i64 v7 v2
	jump b1 v11
b3:
	return
`

// Nothing orders the launch with a task that writes between its rows, so the search for NaNs must not look there.
func TestOnlyTheElementsThatOrderALaunchAreExamined(t *testing.T) {
	k, err := ir.Parse(twoRows)
	if err != nil {
		t.Fatal(err)
	}
	x := &plan.View{Elem: 8, Rank: 1, Extents: [ir.MaxRank]int{16}, Strides: [ir.MaxRank]int{8}}
	l := &plan.Launch{Code: plan.NewCode(k, nil), Range: plan.Box{Rank: 1, Hi: [ir.MaxRank]int{2}}, Args: []plan.Arg{{View: x}}}
	var examined []plan.Box
	for _, s := range suspectsOf(l) {
		examined = append(examined, s.box)
	}
	if got, want := fmt.Sprint(examined), "[[0:2] [8:10]]"; got != want {
		t.Errorf("%s is examined, want %s", got, want)
	}
}

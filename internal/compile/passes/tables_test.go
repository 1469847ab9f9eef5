package passes

import (
	"fmt"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// lookUp replaces x[i] by the byte of a table at that offset.
const lookUp = `array "x" u8 1
table "t" 4
	data 03000201
b0:
	v0 = index i64 0
	v1 = load u8 p0 v0
	v2 = convert i64 v1
	v3 = load u8 p1 v2
	store p0 v0 v3
	return
`

func TestFusedPartsShareAnEqualTable(t *testing.T) {
	k := parse(t, lookUp)
	part := Part{Kernel: k, Params: []int{0}}
	fused, err := Fuse("f", k.Passed(), []Placement{InMemory}, []Part{part, part})
	if err != nil || len(fused.Params) != 2 || fused.Count(ir.Load) != 4 {
		t.Errorf("got %v and\n%v", err, fused)
	}
}

func TestAKernelWithATableCanBeJammed(t *testing.T) {
	if !CanJam(parse(t, lookUp)) {
		t.Error("it cannot")
	}
}

func TestLoadsOutOfRangeAndOfNaNsAreNotFolded(t *testing.T) {
	for _, offset := range []int{-4, 0, 5, 8} {
		text := fmt.Sprintf(`table "t" 8
	data 0100c07f00000000
b0:
	v0 = const i64 %d
	v1 = load f32 p0 v0
	print v1 "%%v"
	return
`, offset)
		checkPass(t, Simplify, text, text)
	}
}

func TestSpecialisingTabulatesTheLiteralsOfOldFiles(t *testing.T) {
	before, _ := exampleIn(t, "tabulate.go")
	if k := Specialise(parse(t, before), "", false); k.HasLocals() || k.BytesOf(ir.Table) == 0 {
		t.Errorf("got\n%v", k)
	}
}

func TestALiteralStaysLocalIfTablesWouldExceedTheirLimit(t *testing.T) {
	before, _ := exampleIn(t, "tabulate.go")
	k := parse(t, before)
	k.Params[1].Bytes = ir.MaxTableBytes + 1
	if got := Tabulate(k); !got.HasLocals() {
		t.Error("it has become a table")
	}
}

func TestTheValuesOfATableProveACheck(t *testing.T) {
	k := parse(t, `array "x" u8 1
table "t" 8
	data 0300000200ffff09
b0:
	v0 = index i64 0
	v1 = const i64 2
	v2 = mul i64 v0 v1
	v3 = load i16 p1 v2
	v4 = convert i64 v3
	v5 = extent i64 p0 0
	checkindex v4 v5
	return
`)
	for _, c := range []struct {
		lo, hi, length int
		passes         bool
	}{
		{0, 1, 4, true}, {0, 1, 3, false}, // the table holds 3, 512, −256 and 2559
		{0, 2, 513, true}, {0, 2, 512, false},
		{0, 3, 5000, false},
		{3, 9, 2560, true}, {3, 9, 2559, false},
	} {
		facts := ir.Facts{Lo: [ir.MaxRank]int{c.lo}, Hi: [ir.MaxRank]int{c.hi}, Args: []ir.ArgFacts{{Extents: [ir.MaxRank]int{c.length}}}}
		specialised := Specialise(k, analysis.Prove(k, facts), false)
		if passes := !specialised.CanFault(); passes != c.passes {
			t.Errorf("for %+v, the check is proved: %v", c, passes)
		}
	}
}

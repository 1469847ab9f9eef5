package passes_test

import (
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

// In this kernel the loop at b3 is entered from b2, and also from b7, which a goto in b1 leads to.
const loopEnteredTwice = `braid-ir 1
kernel "k" 1
array "x" f32 1
b0:
	v0 = index i64 0
	v1 = const i64 1
	v2 = lt bool v0 v1
	branch b1 b2 v2
b1:
	jump b7
b2:
	jump b3 v0
b3:
	v3 = phi i64
	v4 = extent i64 p0 0
	v5 = lt bool v3 v4
	branch b4 b5 v5
b4:
	v6 = add i64 v3 v1
	jump b3 v6
b5:
	v7 = eq bool v3 v0
	branch b6 b8 v7
b6:
	jump b7
b7:
	jump b3 v1
b8:
	return
`

func TestABoundStaysInALoopThatAGotoAlsoEnters(t *testing.T) {
	k, err := ir.Parse(loopEnteredTwice)
	if err != nil {
		t.Fatal(err)
	}
	if err := passes.Specialise(k, "", true).Verify(); err != nil {
		t.Error(err)
	}
}

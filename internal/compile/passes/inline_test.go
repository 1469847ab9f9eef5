package passes

import (
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

func TestAnInlinedBodyHasThePositionOfItsCall(t *testing.T) {
	k := InlineCalls(parse(t, `
		array "x" f64 0
		b0:
			line "user.go" 7
			v0 = load f64 p0
			line "user.go" 8
			v1 = call f64 0 v0 v0 "Pow"
			line "user.go" 9
			store p0 v1
			return`))
	if err := k.Verify(); err != nil || k.Count(ir.Call) > 0 || len(k.Blocks) == 1 {
		t.Fatalf("want a body with branches and no calls, and got error %v and\n%v", err, k)
	}
	for v := range k.Instrs() {
		want := ir.Pos{File: "user.go", Line: 8}
		if (v.Op.IsArithmetic() || v.Op == ir.Branch) && v.Pos != want {
			t.Errorf("%v is at %v", v, v.Pos)
		}
	}
}

// A copy in one side of a branch cannot serve the other.
func TestCallsInDifferentBlocksEachGetABody(t *testing.T) {
	k := Pipeline{{"inline", InlineCalls}}.Run(parse(t, `
		scalar "x" u64
		scalar "which" bool
		b0:
			v0 = arg u64 p0
			v1 = arg bool p1
			branch b1 b2 v1
		b1:
			v2 = call u64 0 v0 v0 "Mul"
			print v2 "%v"
			return
		b2:
			v3 = call u64 0 v0 v0 "Mul"
			print v3 "%v"
			return`))
	if k.Count(ir.MulHigh) != 2 {
		t.Errorf("want two bodies in\n%v", k)
	}
}

func TestCallsWithinAFunctionAreInlinedToo(t *testing.T) {
	fn, err := ir.Parse(`braid-ir 1
		kernel "high" 0
		scalar "x" u64
		b0:
			v0 = arg u64 p0
			v1 = call u64 0 v0 v0 "Mul"
			return v1`)
	if err != nil {
		t.Fatal(err)
	}
	caller := parse(t, "b0:\nreturn")
	caller.Entry.Functions = []*ir.Kernel{fn}
	if got := InlineCalls(caller).Entry.Functions[0]; got.Count(ir.Call) > 0 || got.Count(ir.MulHigh) != 1 {
		t.Errorf("the invoked function becomes\n%v", got)
	}
	if caller.Entry.Functions[0] != fn {
		t.Error("the pass changed its argument")
	}

	b := ir.NewBuilder(&ir.Kernel{})
	b.Op(ir.Return, ir.Void, InlineBody(b, fn, []*ir.Value{b.Const(ir.U64, 3<<32)})...)
	folded := Simplify(b.Finish())
	if result := folded.Blocks[0].Terminator().Args[0]; result.Op != ir.Const || result.Imm != 9 {
		t.Errorf("want the constant 9 from\n%v", folded)
	}
}

package passes

// These tests give each pass a kernel that looks like work for it, and that it must leave alone.

import (
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

func checkUnchanged(t *testing.T, pass func(*ir.Kernel) *ir.Kernel, text string) {
	t.Helper()
	checkPass(t, pass, text, text)
}

func TestSimplifyKeepsTheOrderOfFloatSums(t *testing.T) {
	checkUnchanged(t, Simplify, `
		scalar "x" f32
		b0:
			v0 = arg f32 p0
			v1 = const f32 1
			v2 = add f32 v0 v1
			v3 = sub f32 v2 v1
			print v3 "%v"
			return`)
}

func TestSimplifyKeepsACheckThatFails(t *testing.T) {
	checkUnchanged(t, Simplify, `
		b0:
			v0 = const i64 4
			checkindex v0 v0
			return`)
}

// The load in b1 is the first one again, but that in b3 may come after the store.
func TestSimplifySharesLoadsOnlyAlongOnePath(t *testing.T) {
	const start = `
		array "x" bool 0
		array "y" bool 0
		b0:
			v0 = load bool p0
			branch b1 b2 v0
		b1:`
	checkPass(t, Simplify, start+`
			v1 = load bool p0
			store p1 v1
			jump b3
		b2:
			jump b3
		b3:
			v2 = load bool p0
			print v2 "%v"
			return`, start+`
			store p1 v0
			jump b3
		b2:
			jump b3
		b3:
			v1 = load bool p0
			print v1 "%v"
			return`)
}

func TestPromoteKeepsALocalWithAVariableOffset(t *testing.T) {
	checkUnchanged(t, Promote, `
		local "bytes" 8
		b0:
			v0 = index i64 0
			v1 = const i64 0
			v2 = const u8 7
			store p0 v1 v2
			v3 = load u8 p0 v0
			print v3 "%v"
			return`)
}

func TestUnrollKeepsALongLoop(t *testing.T) {
	checkUnchanged(t, specialising("unroll"), `
		b0:
			v0 = const i64 0
			v1 = const i64 1
			v2 = const i64 33
			jump b1 v0
		b1:
			v3 = phi i64
			v4 = lt bool v3 v2
			branch b2 b3 v4
		b2:
			print v3 "%v"
			v5 = add i64 v3 v1
			jump b1 v5
		b3:
			return`)
}

func TestFlattenKeepsABranchAroundALoad(t *testing.T) {
	checkUnchanged(t, specialising("flatten"), `
		array "x" i64 1
		b0:
			v0 = index i64 0
			v1 = extent i64 p0 0
			v2 = lt bool v0 v1
			branch b1 b2 v2
		b1:
			v3 = load i64 p0 v0
			jump b3 v3
		b2:
			jump b3 v0
		b3:
			v4 = phi i64
			print v4 "%v"
			return`)
}

func TestHoistKeepsABoundThatTheLoopWrites(t *testing.T) {
	checkUnchanged(t, hoist, `
		array "n" i64 0
		b0:
			v0 = index i64 0
			jump b1
		b1:
			v1 = load i64 p0
			v2 = lt bool v0 v1
			branch b2 b3 v2
		b2:
			store p0 v0
			jump b1
		b3:
			return`)
}

func TestHoistKeepsACheckBehindAnEffect(t *testing.T) {
	checkUnchanged(t, hoist, `
		b0:
			v0 = index i64 0
			jump b1
		b1:
			print "before"
			checkdivisor v0
			jump b1`)
}

func TestKernelsThatCannotBeJammed(t *testing.T) {
	for reason, text := range map[string]string{
		"local memory": "local \"scratch\" 8\nb0:\nreturn",
		"two blocks":   "b0:\njump b1\nb1:\nreturn",
		"a panic":      "b0:\npanic \"always\"",
	} {
		if CanJam(parse(t, text)) {
			t.Errorf("a kernel with %s can be jammed", reason)
		}
	}
}

func TestLoadsStayOnBothSidesOfASequentialAtomic(t *testing.T) {
	withDisjointArrays := Specialisation("", true).Run
	checkUnchanged(t, withDisjointArrays, `
		array "x" i32 0
		array "flag" i32 0
		b0:
			v0 = load i32 p0
			v1 = atomic i32 p1 sequential "load"
			v2 = load i32 p0
			print v0 v2 "%v,%v"
			return`)
}

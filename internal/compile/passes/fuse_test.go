package passes

import (
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// The parts are those of the example in fuse.go.
func TestFuseKeepsAnElementWhereItIsTold(t *testing.T) {
	const twoArrays = "array \"dst\" f32 1\narray \"src\" f32 1\nb0:\nv0 = index i64 0\nv1 = load f32 p1 v0\n"
	negate := parse(t, twoArrays+"v2 = neg f32 v1\nstore p0 v0 v2\nreturn")
	square := parse(t, twoArrays+"v2 = mul f32 v1 v1\nstore p0 v0 v2\nreturn")
	parts := []Part{{Kernel: negate, Params: []int{1, 0}}, {Kernel: square, Params: []int{2, 1}}}

	const start = `
		array "x" f32 1
		array "t" f32 1
		array "y" f32 1
		b0:
			v0 = index i64 0
			v1 = load f32 p0 v0
			v2 = neg f32 v1`
	for placement, rest := range map[Placement]string{
		InMemory: `
			store p1 v0 v2
			v3 = load f32 p1 v0
			v4 = mul f32 v3 v3
			store p2 v0 v4
			return`,
		WrittenThrough: `
			store p1 v0 v2
			v3 = mul f32 v2 v2
			store p2 v0 v3
			return`,
		StoredOnce: `
			v3 = mul f32 v2 v2
			store p2 v0 v3
			store p1 v0 v2
			return`,
		NeverStored: `
			v3 = mul f32 v2 v2
			store p2 v0 v3
			return`,
	} {
		want := parse(t, start+rest)
		got, err := Fuse("k", want.Params, []Placement{InMemory, placement, InMemory}, parts)
		if err != nil || got.String() != want.String() {
			t.Errorf("placement %d gives error %v and\n%v\nwant\n%v", placement, err, got, want)
			continue
		}
		for v := range got.Instrs() {
			if v.Op == ir.Mul && v.Pos.Part != 1 {
				t.Errorf("%v is said to be from part %d", v, v.Pos.Part)
			}
		}
	}
}

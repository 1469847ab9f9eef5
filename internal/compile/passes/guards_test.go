package passes

import (
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// guardedCopies returns a kernel that copies the first array to the second, and the third to the fourth, each under a guard of its own.
func guardedCopies(t *testing.T) *ir.Kernel {
	copying := parse(t, "array \"src\" f32 1\narray \"dst\" f32 1\nb0:\nv0 = index i64 0\nv1 = load f32 p0 v0\nstore p1 v0 v1\nreturn")
	params := slices.Concat(copying.Params, copying.Params, []ir.Param{BoundParam(), BoundParam()})
	k, err := Fuse("k", params, make([]Placement, len(params)), []Part{
		{Kernel: copying, Params: []int{0, 1}, Guard: []Bound{{Side: From, Param: 4}}},
		{Kernel: copying, Params: []int{2, 3}, Guard: []Bound{{Side: Below, Param: 5}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return k
}

// loadsComeFirst reports whether no load follows a store, and that none has left its guard.
func loadsComeFirst(t *testing.T, k *ir.Kernel) bool {
	var accesses []ir.Op
	for v := range k.Instrs() {
		if v.Op.HasLocation() {
			accesses = append(accesses, v.Op)
		}
	}
	for _, s := range stretchesOf(k) {
		if slices.ContainsFunc(s.head.Instrs, func(v *ir.Value) bool { return v.Op.HasLocation() }) {
			t.Errorf("every index makes an access in\n%v", k)
		}
	}
	return !slices.Contains(accesses[slices.Index(accesses, ir.Store):], ir.Load)
}

func TestLoadsUnderGuardsComeFirstUnlessArraysMayOverlap(t *testing.T) {
	for _, disjoint := range []bool{false, true} {
		k := Specialise(guardedCopies(t), "", disjoint)
		if loadsComeFirst(t, k) != disjoint {
			t.Errorf("with disjoint=%v the kernel is\n%v", disjoint, k)
		}
	}
}

func TestABatchUnderGuardsLoadsBeforeItStores(t *testing.T) {
	k := Specialise(guardedCopies(t), "", true)
	if !CanJam(k) {
		t.Fatalf("cannot jam\n%v", k)
	}
	jammed := Jam(k, [][ir.MaxRank]int{{0}, {1}, {2}, {3}})
	if err := jammed.Verify(); err != nil || !loadsComeFirst(t, jammed) {
		t.Errorf("the error is %v, and the kernel\n%v", err, jammed)
	}
}

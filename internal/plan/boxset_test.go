package plan

import (
	"maps"
	"math/rand/v2"
	"testing"
)

// bytesIn returns those of some boxes of a buffer, and stops the test unless the boxes are disjoint and not empty.
func bytesIn(t *testing.T, b *Buffer, set BoxSet) map[int]bool {
	t.Helper()
	all := map[int]bool{}
	for _, box := range set {
		before := len(all)
		own := bytesOf(b.Part(box))
		maps.Copy(all, own)
		if len(own) == 0 || len(all) != before+len(own) {
			t.Fatalf("%v is empty, or overlaps another of %v", box, set)
		}
	}
	return all
}

func TestBoxSetsAgreeWithBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 0))
	array := newArray(t, 4, 3, 5)
	var set BoxSet
	want := map[int]bool{}
	for step := range 2000 {
		v := randomPart(r, array, 5)
		own := bytesOf(v)
		inBox := func(offset int, _ bool) bool { return own[offset] }
		switch r.IntN(4) {
		case 0:
			set = set.With(v.Bounds())
			maps.Copy(want, own)
		case 1:
			set = set.Union(BoxSet{v.Bounds()})
			maps.Copy(want, own)
		case 2:
			set = set.Without(v.Bounds())
			maps.DeleteFunc(want, inBox)
		case 3:
			set = set.CompactWithout(v.Bounds())
			maps.DeleteFunc(want, inBox)
		}
		if !maps.Equal(bytesIn(t, array.Buffer, set), want) {
			t.Fatalf("step %d, with %v, leaves the wrong set %v", step, v.Bounds(), set)
		}
	}
}

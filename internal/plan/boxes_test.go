package plan

import (
	"maps"
	"math/rand/v2"
	"testing"
)

// randomlyRecast returns a view of a new buffer after a few random steps of reshaping, reinterpreting and cutting.
func randomlyRecast(r *rand.Rand) *View {
	extents := make([]int, r.IntN(5))
	for dim := range extents {
		extents[dim] = 1 + r.IntN(4)
	}
	v, _ := NewView(0, 1<<r.IntN(3), extents)
	for range 6 {
		var next *View // which stays nil if the step is refused
		switch r.IntN(4) {
		case 0:
			next, _ = v.Reshape([]int{1 + r.IntN(3), -1, 1 + r.IntN(4)}[r.IntN(2):])
		case 1:
			next, _ = v.Reinterpret(1+r.IntN(4), 1)
		case 2:
			next, _ = v.At(r.IntN(2))
		default:
			box := v.Box()
			for dim := range v.Rank {
				box.Lo[dim] = r.IntN(v.Extents[dim]) * r.IntN(2)
				box.Hi[dim] -= r.IntN(box.Extent(dim)) * r.IntN(2)
			}
			next, _ = v.Sub(box)
		}
		if next != nil {
			v = next
		}
	}
	return v
}

// offsetsOf returns where each byte of a view is, by its definition.
func offsetsOf(v *View) map[int]bool {
	offsets := map[int]bool{}
	for n := range v.Len() * v.Elem {
		offset, element := v.Offset+n%v.Elem, n/v.Elem
		for dim := v.Rank - 1; dim >= 0; dim-- {
			offset += element % v.Extents[dim] * v.Strides[dim]
			element /= v.Extents[dim]
		}
		offsets[offset] = true
	}
	return offsets
}

func TestBoxesAndRunsAgreeWithBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var several, inexact int
	for range 5000 {
		v := randomlyRecast(r)
		want := offsetsOf(v)

		inRuns := map[int]bool{}
		for offset, bytes := range v.Runs {
			for n := range bytes {
				inRuns[offset+n] = true
			}
		}
		if !maps.Equal(inRuns, want) {
			t.Fatalf("the runs of %+v are wrong", *v)
		}

		inBoxes, bytes, boxes, isExact := map[int]bool{}, 0, 0, true
		for box, exact := range v.Boxes {
			part := v.Buffer.Part(box)
			maps.Copy(inBoxes, offsetsOf(part))
			bytes += part.Len() * part.Elem
			boxes++
			isExact = exact
		}
		maps.Copy(want, inBoxes)
		if len(want) != len(inBoxes) || bytes != len(inBoxes) {
			t.Fatalf("the boxes of %+v in %v miss some of it, or overlap", *v, v.Buffer.Shape)
		}
		if isExact != (bytes == len(inRuns)) {
			t.Fatalf("the boxes of %+v in %v have %d bytes for its %d, and exact is %v", *v, v.Buffer.Shape, bytes, len(inRuns), isExact)
		}
		if boxes > 1 {
			several++
		}
		if !isExact {
			inexact++
		}
	}
	if several < 50 || inexact < 50 {
		t.Errorf("only %d views had several boxes, and %d no exact ones", several, inexact)
	}
}

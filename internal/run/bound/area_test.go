package bound

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/plan"
)

// A sample is a random box of a random binding within some memory, and the bytes that it has.
type sample struct {
	slice *Slice
	box   plan.Box
	bytes map[int]bool
	whole [2]int // the binding's first byte, and the one after its last
}

func newSample(r *rand.Rand, memory []byte) sample {
	elem, extents := 1+r.IntN(3), make([]int, 1+r.IntN(3))
	box := plan.Box{Rank: len(extents)}
	for dim := range extents {
		extents[dim] = 1 + r.IntN(4)
		box.Lo[dim] = r.IntN(extents[dim])
		box.Hi[dim] = box.Lo[dim] + 1 + r.IntN(extents[dim]-box.Lo[dim])
	}
	view, _ := plan.NewView(0, elem, extents)
	start := r.IntN(24)
	s := sample{box: box, bytes: map[int]bool{}, whole: [2]int{start, start + view.Buffer.Bytes}}
	s.slice = Register(memory[s.whole[0]:s.whole[1]], view)
	for b := range view.Buffer.Bytes {
		inside := true
		for dim, extent := range extents {
			index := b / view.Strides[dim] % extent
			inside = inside && box.Lo[dim] <= index && index < box.Hi[dim]
		}
		s.bytes[start+b] = inside
	}
	return s
}

func TestOverlapsAgreeWithBytes(t *testing.T) {
	r, memory := rand.New(rand.NewPCG(1, 2)), make([]byte, 256)
	for trial := range 5000 {
		a, b := newSample(r, memory), newSample(r, memory)
		want := false
		for at, inside := range a.bytes {
			want = want || inside && b.bytes[at]
		}
		if got := a.slice.Area(a.box).Overlaps(b.slice.Area(b.box)); got != want {
			t.Fatalf("trial %d: the areas overlap: %v, want %v", trial, got, want)
		}
		want = max(a.whole[0], b.whole[0]) < min(a.whole[1], b.whole[1])
		if got := slices.Contains(Overlapping(a.slice.memory), b.slice); got != want {
			t.Fatalf("trial %d: the second binding is found: %v, want %v", trial, got, want)
		}
		a.slice.Release()
		b.slice.Release()
	}
	if left := Overlapping(memory); len(left) > 0 {
		t.Errorf("%d bindings outlast their release", len(left))
	}
}

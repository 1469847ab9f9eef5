package bound

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/plan"
)

// A sample is a random box of a random binding within some memory, and the bytes that each has.
type sample struct {
	slice      *Slice
	part       *plan.View
	bytes, all map[int]bool
}

func newSample(r *rand.Rand, memory []byte) sample {
	elem, extents := 1+r.IntN(3), make([]int, 1+r.IntN(4))
	box := plan.Box{Rank: len(extents)}
	for dim := range extents {
		extents[dim] = 1 + r.IntN(4)
		box.Lo[dim] = r.IntN(extents[dim])
		box.Hi[dim] = box.Lo[dim] + 1 + r.IntN(extents[dim]-box.Lo[dim])
	}
	view, _ := plan.NewView(0, elem, extents)
	rowBytes, gapBytes := view.Strides[0], 0
	if len(extents) == 2 {
		gapBytes = elem * r.IntN(4)
	}
	start := r.IntN(24)
	s := sample{part: view.Buffer.Part(box), bytes: map[int]bool{}, all: map[int]bool{}}
	end := start
	for b := range view.Buffer.Bytes {
		inside := true
		for dim, extent := range extents {
			index := b / view.Strides[dim] % extent
			inside = inside && box.Lo[dim] <= index && index < box.Hi[dim]
		}
		at := start + b + b/rowBytes*gapBytes
		s.bytes[at] = inside
		s.all[at] = true
		end = at + 1
	}
	s.slice = Register(plan.HostArray{Bytes: memory[start:end], RowBytes: rowBytes, GapBytes: gapBytes}, view)
	return s
}

func shareAByte(a, b map[int]bool) bool {
	for at, inside := range a {
		if inside && b[at] {
			return true
		}
	}
	return false
}

func TestOverlapsAgreeWithBytes(t *testing.T) {
	r, memory := rand.New(rand.NewPCG(1, 2)), make([]byte, 1024)
	for trial := range 5000 {
		a, b := newSample(r, memory), newSample(r, memory)
		want := shareAByte(a.bytes, b.bytes)
		if got := a.slice.Area(a.part).Overlaps(b.slice.Area(b.part)); got != want {
			t.Fatalf("trial %d: the areas overlap: %v, want %v", trial, got, want)
		}
		want = shareAByte(a.all, b.all)
		if got := slices.Contains(Overlapping(a.slice.Whole), b.slice); got != want {
			t.Fatalf("trial %d: the second binding is found: %v, want %v", trial, got, want)
		}
		a.slice.Release()
		b.slice.Release()
	}
	if left := Overlapping(Whole(memory)); len(left) > 0 {
		t.Errorf("%d bindings outlast their release", len(left))
	}
}

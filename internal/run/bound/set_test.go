package bound

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/plan"
)

// TestSetsAreExact adds small tiles of a matrix with gaps, and compares the set with a flag for each byte.
func TestSetsAreExact(t *testing.T) {
	const rows, cols, elem, gap = 40, 50, 3, 7
	const stride = cols*elem + gap
	random := rand.New(rand.NewPCG(1, 2))
	matrix, err := plan.NewView(0, elem, []int{rows, cols})
	if err != nil {
		t.Fatal(err)
	}
	memory := make([]byte, rows*stride-gap)
	slice := Register(plan.HostArray{Bytes: memory, RowBytes: cols * elem, GapBytes: gap}, matrix)
	defer slice.Release()

	// tile returns a view, and its offsets in the memory.
	tile := func() (v *plan.View, offsets []int) {
		box := matrix.Box()
		for dim, most := range []int{2, 3} {
			box.Lo[dim] = random.IntN(box.Hi[dim] - most + 1)
			box.Hi[dim] = box.Lo[dim] + 1 + random.IntN(most)
		}
		for row := box.Lo[0]; row < box.Hi[0]; row++ {
			for offset := box.Lo[1] * elem; offset < box.Hi[1]*elem; offset++ {
				offsets = append(offsets, row*stride+offset)
			}
		}
		return matrix.Buffer.Part(box), offsets
	}

	set := slice.NewSet()
	has := make([]bool, len(memory))
	for step := range 400 {
		v, offsets := tile()
		if want := slices.ContainsFunc(offsets, func(i int) bool { return has[i] }); set.Overlaps(slice.Area(v)) != want {
			t.Fatalf("step %d: Overlaps of %v is not %v", step, v.Bounds(), want)
		}
		if set.SurelyHas(v) && slices.ContainsFunc(offsets, func(i int) bool { return !has[i] }) {
			t.Fatalf("step %d: the set claims all of %v", step, v.Bounds())
		}
		set.Add(v)
		for _, offset := range offsets {
			has[offset] = true
		}
	}

	parts := set.Parts()
	if len(parts) != 1 || !parts[0].Area.IsSparse() {
		t.Fatalf("got %d parts, want a sparse one", len(parts))
	}
	for i, want := range has {
		if parts[0].Area.Overlaps(Whole(memory[i:i+1])) != want {
			t.Fatalf("whether the part has byte %d is not %v", i, want)
		}
	}

	set.Add(matrix)
	if parts := set.Parts(); len(parts) != 1 || parts[0].Area.IsSparse() {
		t.Errorf("got %d parts, want the whole matrix", len(parts))
	}
}

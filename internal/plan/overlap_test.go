package plan

import (
	"math/rand/v2"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// bytesOf returns the offset of each byte of a view.
func bytesOf(v *View) map[int]bool {
	offsets := map[int]bool{}
	var visit func(dim, offset int)
	visit = func(dim, offset int) {
		if dim == v.Rank {
			for b := range v.Elem {
				offsets[offset+b] = true
			}
			return
		}
		for i := range v.Extents[dim] {
			visit(dim+1, offset+i*v.Strides[dim])
		}
	}
	visit(0, v.Offset)
	return offsets
}

// checkOverlap compares Overlaps with a search of every byte, and returns the answer.
func checkOverlap(t *testing.T, v, w *View) bool {
	t.Helper()
	want := false
	others := bytesOf(w)
	for offset := range bytesOf(v) {
		want = want || others[offset]
	}
	if v.Overlaps(w) != want || w.Overlaps(v) != want {
		t.Fatalf("%+v and %+v overlap: %v and %v, want %v", *v, *w, v.Overlaps(w), w.Overlaps(v), want)
	}
	return want
}

// arbitraryView makes a view of a list of numbers. Its strides need not nest, so it may even overlap itself.
func arbitraryView(b *Buffer, next func(below int) int) *View {
	v := &View{Buffer: b, Offset: next(100), Elem: next(10), Rank: next(ir.MaxRank + 1)}
	for dim := range v.Rank {
		v.Extents[dim] = next(7)
		v.Strides[dim] = next(60)
	}
	return v
}

// reshaped returns all of a buffer as an array of a random shape and type.
func reshaped(r *rand.Rand, b *Buffer) *View {
	left := b.Bytes
	factor := func(most int) int {
		for {
			if f := 1 + r.IntN(min(left, most)); left%f == 0 {
				left /= f
				return f
			}
		}
	}
	elem := factor(12)
	extents := make([]int, 1+r.IntN(ir.MaxRank))
	for dim := 1; dim < len(extents); dim++ {
		extents[dim] = factor(15)
	}
	extents[0] = left
	return seenAs(b, elem, extents...)
}

func seenAs(b *Buffer, elem int, extents ...int) *View {
	v, err := NewView(0, elem, extents)
	if err != nil || v.Buffer.Bytes != b.Bytes {
		panic("the shape does not fit the buffer")
	}
	return v.On(b)
}

// checkShare stops the test unless both answers were common, since a test that sees only one shows little.
func checkShare(t *testing.T, overlapping, trials int) {
	t.Helper()
	if overlapping < trials/10 || overlapping > trials*9/10 {
		t.Errorf("%d of %d pairs overlap", overlapping, trials)
	}
}

func TestOverlapsAgreesWithBytesForAnyStrides(t *testing.T) {
	const trials = 20_000
	r := rand.New(rand.NewPCG(1, 0))
	b := new(Buffer)
	overlapping := 0
	for range trials {
		v, w := arbitraryView(b, r.IntN), arbitraryView(b, r.IntN)
		if checkOverlap(t, v, w) {
			overlapping++
		}

		// These may or may not be boxes of one array.
		v.Elem = 1 + r.IntN(2)
		v.Strides = [ir.MaxRank]int{30 + r.IntN(8), 6 + r.IntN(2), 1}
		w.Rank, w.Elem, w.Strides = v.Rank, v.Elem, v.Strides
		checkOverlap(t, v, w)
	}
	checkShare(t, overlapping, trials)
}

func TestOverlapsAgreesWithBytesForAnyShapesAndTypes(t *testing.T) {
	const trials = 5000
	r := rand.New(rand.NewPCG(2, 0))
	b := newArray(t, 6, 5, 12).Buffer
	overlapping := 0
	for range trials {
		array := reshaped(r, b)
		v := randomPart(r, array, 12)
		if checkOverlap(t, v, randomPart(r, reshaped(r, b), 12)) {
			overlapping++
		}
		checkOverlap(t, v, randomPart(r, array, 12))
	}
	checkShare(t, overlapping, trials)
}

func FuzzOverlaps(f *testing.F) {
	f.Add([]byte{0, 1, 2, 4, 6, 2, 1, 3, 1, 2, 4, 6, 2, 1})
	f.Add([]byte{7, 4, 3, 3, 59, 4, 13, 2, 4, 9, 2, 3, 5, 31, 2, 11, 3, 2})
	f.Fuzz(func(t *testing.T, numbers []byte) {
		next := func(below int) int {
			if len(numbers) == 0 {
				return 0
			}
			n := int(numbers[0])
			numbers = numbers[1:]
			return n % below
		}
		b := new(Buffer)
		checkOverlap(t, arbitraryView(b, next), arbitraryView(b, next))
	})
}

func TestBoundsHoldEveryByte(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 0))
	b := newArray(t, 6, 5, 12).Buffer
	for range 2000 {
		v := randomPart(r, reshaped(r, b), 12)
		own := bytesOf(v)
		bounded := bytesOf(b.Part(v.Bounds()))
		for offset := range own {
			if !bounded[offset] {
				t.Fatalf("byte %d of %+v is outside its bounds %v", offset, *v, v.Bounds())
			}
		}
		if want := len(own) == len(bounded); v.FillsBounds() != want {
			t.Fatalf("%+v fills its bounds %v: %v, want %v", *v, v.Bounds(), !want, want)
		}
	}
}

func TestViewsOfDifferentShapesAreOrdered(t *testing.T) {
	grid := newArray(t, 4, 6)
	tall := seenAs(grid.Buffer, 4, 6, 4)
	wide := seenAs(grid.Buffer, 4, 2, 12)
	for _, pair := range [][2]*View{
		{part(tall, 0, 3, 0, 1), part(grid.Flat(), 4, 5)},
		{part(tall, 4, 5, 0, 4), part(wide, 1, 2, 0, 12)},
	} {
		if !checkOverlap(t, pair[0], pair[1]) {
			t.Errorf("%+v and %+v are apart", *pair[0], *pair[1])
		}
		if g := lower(t, Seq{writer(pair[0]), reader(pair[1])}); len(g.Nodes[1].Deps) != 1 {
			t.Errorf("a reader of %+v does not follow a writer of %+v", *pair[1], *pair[0])
		}
	}
}

func TestViewsOfDifferentBuffersAreApart(t *testing.T) {
	if newArray(t, 4).Overlaps(newArray(t, 4)) {
		t.Error("two arrays overlap")
	}
}

// Searching row by row would not end within the test's time.
func TestOverlapsIsQuickOnTallViewsAndAllocatesNothing(t *testing.T) {
	const rows = MaxSize / 64
	b := &Buffer{Bytes: rows * 24}
	evenBytes := part(seenAs(b, 1, rows*4, 6), 0, rows*4, 2, 3)
	oddBytes := part(seenAs(b, 1, rows*6, 4), 0, rows*6, 1, 2)
	moreEvenBytes := part(seenAs(b, 1, rows*6, 4), 0, rows*6, 2, 3)
	allocations := testing.AllocsPerRun(10, func() {
		if evenBytes.Overlaps(oddBytes) || !evenBytes.Overlaps(moreEvenBytes) {
			t.Fatal("the answer is wrong")
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkOverlaps(b *testing.B) {
	grid, _ := NewView(0, 8, []int{1000, 1000})
	other, _ := NewView(0, 8, []int{1000, 1000})
	for name, pair := range map[string][2]*View{
		"buffers": {grid, other},
		"same":    {grid, grid},
		"rows":    {part(grid, 0, 500, 0, 1000), part(grid, 500, 1000, 0, 1000)},
		"inner":   {grid, part(grid, 1, 999, 1, 999)},
		"columns": {part(grid, 0, 1000, 0, 500), part(grid, 0, 1000, 500, 1000)},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				pair[0].Overlaps(pair[1])
			}
		})
	}
}

package plan

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func newArray(t *testing.T, extents ...int) *View {
	v, err := NewView(0, 4, extents)
	if err != nil {
		t.Fatal(err)
	}
	v.Buffer.Storage = Memory{}
	return v
}

func part(v *View, bounds ...int) *View {
	box := Box{Rank: v.Rank}
	for dim := range v.Rank {
		box.Lo[dim], box.Hi[dim] = bounds[2*dim], bounds[2*dim+1]
	}
	sub, err := v.Sub(box)
	if err != nil {
		panic(err)
	}
	return sub
}

func randomPart(r *rand.Rand, v *View, longest int) *View {
	var bounds []int
	for _, n := range v.Extents[:v.Rank] {
		size := 1 + r.IntN(min(n, longest))
		lo := r.IntN(n - size + 1)
		bounds = append(bounds, lo, lo+size)
	}
	return part(v, bounds...)
}

func lower(t *testing.T, seq Seq) *Graph {
	p, err := Lower(seq, 0)
	if err != nil {
		t.Fatal(err)
	}
	return p.Graph
}

func reader(v *View) Task { return &Host{View: v} }
func writer(v *View) Task { return &Fill{Dst: v} }

func TestBounds(t *testing.T) {
	r, a := rand.New(rand.NewPCG(1, 0)), newArray(t, 4, 3, 5)
	for range 2000 {
		v := randomPart(r, a, 5)
		box := v.Bounds()
		if again, err := a.Sub(box); err != nil || *again != *v || v.Contiguous() && v.Flat().Bounds() != box {
			t.Fatalf("%+v has bounds %v, and when flat %v", v, box, v.Flat().Bounds())
		}
	}
	if got := Zero(a.Buffer).Dst.Bounds(); got != a.Box() {
		t.Errorf("all the bytes have the bounds %v", got)
	}
}

// Tasks that conflict are always ordered. While the history is within its bounds, no other edge is made.
func TestEdgesAreThoseOfConflicts(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		extents, tasks, exact := [][]int{{12}, {6, 6}, {4, 4, 4}}[seed%3], 60, true
		if seed < 3 {
			extents, tasks, exact = [][]int{{20_000}, {300, 300}, {60, 60, 60}}[seed], 1500, false
		}
		a, seq := newArray(t, extents...), make(Seq, tasks)
		for i := range seq {
			longest := 4
			if r.IntN(400) == 0 || exact && r.IntN(5) == 0 {
				longest = extents[0]
			}
			seq[i] = []func(*View) Task{reader, reader, writer}[r.IntN(3)](randomPart(r, a, longest))
		}
		nodes := lower(t, seq).Nodes
		before := make([]big.Int, len(nodes))
		for i, n := range nodes {
			for _, d := range n.Deps {
				before[i].Or(&before[i], &before[d]).SetBit(&before[i], d, 1)
				if _, _, found := Conflict(nodes[d].Task, n.Task); exact && !found && n.Task != nil && nodes[d].Task != nil {
					t.Fatalf("seed %d: nothing explains the edge from %d to %d", seed, d, i)
				}
			}
			for j := range i {
				if before[i].Bit(j) == 1 {
					continue
				}
				if u, v, found := Conflict(nodes[j].Task, n.Task); found {
					t.Fatalf("seed %d: %v and %v are not ordered", seed, u.View.Bounds(), v.View.Bounds())
				}
			}
		}
	}
}

func TestEdgesGrowInProportionToTasks(t *testing.T) {
	const n = 3000
	line, grid := newArray(t, n), newArray(t, n, n)
	element := func(i int) *View { return part(line, i, i+1) }
	all := func(int) *View { return line }
	row := func(i int) *View { return part(grid, i, i+1, 0, n) }
	column := func(i int) *View { return part(grid, 0, n, i, i+1) }
	diagonal := func(i int) *View { return part(grid, i, i+1, i, i+1) }
	prefix := func(i int) *View { return part(line, 0, i+1) }
	for i, views := range [][2]func(int) *View{{element, all}, {all, element}, {column, row}, {row, column}, {column, diagonal}, {element, prefix}} {
		for _, kinds := range [][2]func(*View) Task{{writer, reader}, {reader, writer}} {
			var seq Seq
			for at := range 2 * n {
				seq = append(seq, kinds[at/n](views[at/n](at%n)))
			}
			edges := 0
			for _, node := range lower(t, seq).Nodes {
				edges += len(node.Deps)
			}
			if edges > maxCellsOfUse*len(seq) {
				t.Errorf("pattern %d has %d edges for %d tasks", i, edges, len(seq))
			}
		}
	}
}

func TestTemporariesShareOnlyWhenOrdered(t *testing.T) {
	x, y := newArray(t, 8), newArray(t, 8)
	temps := func() (a, b, c *View) { return x.Packed(nil), x.Packed(nil), x.Packed(nil) }
	a, b, c := temps()
	for want, seq := range map[int]Seq{
		1: {&Copy{Dst: a, Src: x}, &Copy{Dst: x, Src: a}, &Copy{Dst: b, Src: x}, &Copy{Dst: x, Src: b}},
		2: {&Copy{Dst: a, Src: x}, &Copy{Dst: b, Src: a}, &Copy{Dst: c, Src: b}, &Copy{Dst: x, Src: c}},
		3: {&Copy{Dst: a, Src: x}, &Copy{Dst: x, Src: a}, &Copy{Dst: b, Src: y}, &Copy{Dst: y, Src: b}, writer(c)},
	} {
		p, err := Lower(seq, 0)
		if err != nil {
			t.Fatal(err)
		}
		if _, slots := p.Layout(true); len(slots) != want {
			t.Errorf("%d slots, want %d", len(slots), want)
		}
	}
}

func TestTemporariesAreZeroedUnlessOverwritten(t *testing.T) {
	x := newArray(t, 8)
	a, b := x.Packed(nil), x.Packed(nil)
	for name, c := range map[string]struct {
		seq           Seq
		fresh, reused int // fills
	}{
		"overwritten":       {Seq{&Copy{Dst: a, Src: x}, &Copy{Dst: x, Src: a}, &Copy{Dst: b, Src: x}}, 0, 0},
		"partly written":    {Seq{writer(part(a, 0, 7)), &Copy{Dst: x, Src: a}}, 0, 1},
		"read and written":  {Seq{&Copy{Dst: a, Src: a}, &Copy{Dst: x, Src: a}}, 0, 1},
		"perhaps written":   {Seq{&Loop{Body: &Graph{Nodes: []Node{{Task: &Copy{Dst: a, Src: x}}}}}, &Copy{Dst: x, Src: a}}, 0, 1},
		"taken over as new": {Seq{&Copy{Dst: a, Src: x}, &Copy{Dst: x, Src: a}, &Copy{Dst: part(b, 0, 1), Src: part(x, 0, 1)}}, 1, 1},
	} {
		p, err := Lower(c.seq, 0)
		if err != nil {
			t.Fatal(err)
		}
		for fresh, want := range map[bool]int{true: c.fresh, false: c.reused} {
			if g, _ := p.Layout(fresh); len(g.Nodes)-len(c.seq) != want {
				t.Errorf("%s, fresh=%v: %d fills, want %d", name, fresh, len(g.Nodes)-len(c.seq), want)
			}
		}
	}
}

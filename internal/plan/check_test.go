package plan

import (
	"math/rand/v2"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
)

func randomGraph(random *rand.Rand, nodes, depsEach int) (g *Graph, follows []map[int]bool) {
	g, follows = new(Graph), make([]map[int]bool, nodes)
	for i := range nodes {
		follows[i] = map[int]bool{i: true}
		var deps []int
		for range min(i, random.IntN(depsEach+1)) {
			d := i - 1 - random.IntN(min(i, 6))
			if !follows[i][d] {
				deps = append(deps, d)
			}
			for earlier := range follows[d] {
				follows[i][earlier] = true
			}
		}
		g.append(nil, deps, 0)
	}
	return g, follows
}

func TestAncestryAgreesWithTheClosure(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		const nodes = 30
		g, follows := randomGraph(random, nodes, 3)
		paths := newAncestry(g)
		for late := range nodes {
			var ancestors []int
			for _, early := range random.Perm(nodes) {
				if got := paths.precedes(early, late); got != follows[late][early] {
					t.Fatalf("trial %d: precedes(%d, %d) is %v in %v", trial, early, late, got, g.Nodes)
				}
				if follows[late][early] {
					ancestors = append(ancestors, early)
				}
			}
			first, second := ancestors[0], ancestors[len(ancestors)-1]
			if m := paths.meeting(first, second, late); !follows[m][first] || !follows[m][second] || !follows[late][m] {
				t.Fatalf("trial %d: %d is not between %d, %d and %d in %v", trial, m, first, second, late, g.Nodes)
			}
		}
	}
}

func newGrid(rows, cols int) *View {
	v, _ := NewView(0, 8, []int{rows, cols})
	return v
}

func tile(v *View, top, bottom, left, right int) *View {
	sub, _ := v.Sub(Box{Rank: 2, Lo: [ir.MaxRank]int{top, left}, Hi: [ir.MaxRank]int{bottom, right}})
	return sub
}

// countMissing also returns the steps that the search took.
func countMissing(g *Graph) (missing, steps int) {
	paths := newAncestry(g)
	compareAll(scope{possibleAccesses, Bodies}.list(g), paths, func(*errs.MissingEdge) bool {
		missing++
		return true
	})
	return missing, paths.steps
}

// Inferred edges leave nothing missing. Without one of them, the search must agree with trying every pair.
func TestOneMissingEdgeAmongManyIsFound(t *testing.T) {
	random, flawed := rand.New(rand.NewPCG(5, 6)), 0
	const trials, side = 400, 8
	for trial := range trials {
		grid := newGrid(side, side)
		var tasks Seq
		for range 40 {
			top, left := random.IntN(side), random.IntN(side)
			v := tile(grid, top, top+1+random.IntN(side-top), left, left+1+random.IntN(side-left))
			tasks = append(tasks, []Task{reader(v), reader(v), writer(v)}[random.IntN(3)])
		}
		g := Infer(tasks, 0)
		if cut := &g.Nodes[random.IntN(len(g.Nodes))]; len(cut.Deps) > 0 {
			cut.Deps = cut.Deps[:len(cut.Deps)-1]
		}
		paths, want := newAncestry(g), false
		for late, n := range g.Nodes {
			for early := range late {
				_, _, conflict := Conflict(g.Nodes[early].Task, n.Task)
				want = want || conflict && !paths.precedes(early, late)
			}
		}
		if missing, _ := countMissing(g); (missing > 0) != want {
			t.Fatalf("trial %d: found %d missing edges, want some: %v", trial, missing, want)
		}
		if want {
			flawed++
		}
	}
	if flawed < trials/20 || flawed > trials-trials/20 {
		t.Errorf("%d of %d graphs lack an edge, which tests only one answer", flawed, trials)
	}
}

// layer adds n tasks after deps, and returns a node that joins them.
func layer(g *Graph, n int, deps []int, task func(i int) Task) []int {
	var nodes []int
	for i := range n {
		nodes = append(nodes, g.append(task(i), deps, 0)...)
	}
	return g.append(nil, nodes, 0)
}

// shapes build graphs of about n nodes that lack no edge.
var shapes = map[string]func(g *Graph, n int){
	"one writer and many readers": func(g *Graph, n int) {
		x := newGrid(1, 1)
		g.append(writer(x), layer(g, n, g.append(writer(x), nil, 0), func(int) Task { return reader(x) }), 0)
	},
	"tiles, readers of the whole, and tiles": func(g *Graph, n int) {
		x := newGrid(n/3, 4)
		row := func(i int) Task { return writer(tile(x, i, i+1, 0, 4)) }
		layer(g, n/3, layer(g, n/3, layer(g, n/3, nil, row), func(int) Task { return reader(x) }), row)
	},
	"rows and then columns": func(g *Graph, n int) {
		x := newGrid(n/2, n/2)
		rows := layer(g, n/2, nil, func(i int) Task { return writer(tile(x, i, i+1, 0, n/2)) })
		layer(g, n/2, rows, func(i int) Task { return writer(tile(x, 0, n/2, i, i+1)) })
	},
	"readers that also follow a node of their own": func(g *Graph, n int) {
		x := newGrid(n/3, 1)
		written := layer(g, n/3, nil, func(i int) Task { return writer(tile(x, i, i+1, 0, 1)) })
		for range n / 3 {
			g.append(reader(x), append(g.append(nil, nil, 0), written...), 0)
		}
	},
	"interleaved chains": func(g *Graph, n int) {
		x := newGrid(n/4, 1)
		for i := range n {
			var deps []int
			if i >= n/4 {
				deps = []int{i - n/4}
			}
			g.append(writer(tile(x, i%(n/4), i%(n/4)+1, 0, 1)), deps, 0)
		}
	},
	"diamonds that read what the first wrote": func(g *Graph, n int) {
		x := newGrid(n/8, 1)
		last := layer(g, n/8, nil, func(i int) Task { return writer(tile(x, i, i+1, 0, 1)) })
		for i := range n / 4 {
			last = layer(g, 2, last, func(int) Task { return reader(tile(x, i/2, i/2+1, 0, 1)) })
		}
	},
	"a stencil on tiles": func(g *Graph, n int) {
		grids := [2]*View{newGrid(n/4+2, 1), newGrid(n/4+2, 1)}
		tiles := n / 4
		for pass := range 4 {
			for i := range tiles {
				var deps []int
				for neighbour := max(i-1, 0); pass > 0 && neighbour < min(i+2, tiles); neighbour++ {
					deps = append(deps, (pass-1)*tiles+neighbour)
				}
				g.append(&Copy{Dst: tile(grids[pass%2], i+1, i+2, 0, 1), Src: tile(grids[1-pass%2], i, i+3, 0, 1)}, deps, 0)
			}
		}
	},
}

func TestTheSearchForMissingEdgesScales(t *testing.T) {
	for name, build := range shapes {
		var steps [2]int
		for i, n := range []int{2_000, 20_000} {
			g := new(Graph)
			build(g, n)
			var missing int
			missing, steps[i] = countMissing(g)
			if missing > 0 {
				t.Errorf("%s: %d edges are missing", name, missing)
			}
		}
		if steps[1] >= 15*steps[0] {
			t.Errorf("%s: ten times the nodes took %d steps after %d", name, steps[1], steps[0])
		}
		t.Log(name, steps)
	}
}

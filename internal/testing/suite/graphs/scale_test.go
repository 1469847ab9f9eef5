package graphs

// This file measures work on graphs at two sizes, ten times apart. Compare the figures of each pair.

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// atTwoSizes takes a function that prepares the work and returns it.
func atTwoSizes(b *testing.B, name string, small int, prepare func(b *testing.B, dev *braid.Device, n int) func()) {
	for _, n := range []int{small, 10 * small} {
		b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
			dev, err := braid.Open("cpu")
			OK(b, err)
			defer dev.Close()
			work := prepare(b, dev, n)
			b.ReportAllocs()
			for b.Loop() {
				work()
			}
		})
	}
}

// layer adds n nodes after one, and returns their join.
func layer(g *braid.Graph, after *braid.Node, n int, op func(i int) braid.Op) *braid.Node {
	return g.WhenAll(Sequence(n, func(i int) *braid.Node { return after.Then(op(i)) })...)
}

// shapes add about n nodes that lack no edge, on two arrays of n elements.
var shapes = map[string]func(g *braid.Graph, x, y array, n int){
	"chain": func(g *braid.Graph, x, _ array, n int) {
		last := g.Root()
		for i := range n {
			last = last.Then(plus(part(x, i, i+1), 1))
		}
	},
	"fan": func(g *braid.Graph, x, y array, n int) {
		layer(g, g.Add(plus(x, 1)), n, func(i int) braid.Op { return sumOp(x.Range(), x, part(y, i, i+1)) }).Then(plus(y, 1))
	},
	"gather": func(g *braid.Graph, x, y array, n int) {
		written := layer(g, g.Root(), n/2, func(i int) braid.Op { return plus(part(x, i, i+1), 1) })
		layer(g, written, n/2, func(i int) braid.Op { return sumOp(x.Range(), x, part(y, i, i+1)) })
	},
	"downloads": func(g *braid.Graph, x, _ array, n int) {
		seen, top := make([]int, n), g.Root()
		g.WhenAll(Sequence(n/2, func(i int) *braid.Node {
			return top.Then(plus(part(x, i, i+1), 1)).Then(braid.Download(seen[i:i+1], part(x, i, i+1)))
		})...).Then(plus(x, 1))
	},
	"host functions": func(g *braid.Graph, x, _ array, n int) {
		called := layer(g, g.Root(), n/2, func(int) braid.Op { return braid.Host(func(context.Context) error { return nil }) })
		layer(g, called, n/2, func(i int) braid.Op { return plus(part(x, i, i+1), 1) })
	},
}

func shaped(b *testing.B, dev *braid.Device, name string, n int) *braid.Graph {
	g := braid.NewGraph(dev)
	shapes[name](g, Zeros[int](b, dev, n), Zeros[int](b, dev, n), n)
	return g
}

func BenchmarkCheck(b *testing.B) {
	for name := range shapes {
		atTwoSizes(b, name, 2000, func(b *testing.B, dev *braid.Device, n int) func() {
			g := shaped(b, dev, name, n)
			return func() { OK(b, g.Check()) }
		})
	}
}

func BenchmarkLowerAndPartition(b *testing.B) {
	for name := range shapes {
		atTwoSizes(b, name, 1000, func(b *testing.B, dev *braid.Device, n int) func() {
			task, err := core.Op(braid.Child(shaped(b, dev, name, n))).Task()
			OK(b, err)
			return func() {
				p, err := plan.Lower(task, 0)
				OK(b, err)
				plan.Partition(p.Graph, plan.NeedsHost)
			}
		})
	}
}

// forkShapes each fork about n streams.
var forkShapes = map[string]func(dev *braid.Device, s *braid.Stream, n int, work func(int, *braid.Stream)){
	"at once": fork,
	"twice": func(dev *braid.Device, s *braid.Stream, n int, work func(int, *braid.Stream)) {
		fork(dev, s, n/2, work)
		fork(dev, s, n/2, work)
	},
	"in turn": func(dev *braid.Device, s *braid.Stream, n int, work func(int, *braid.Stream)) {
		for i := range n {
			fork(dev, s, 1, func(_ int, side *braid.Stream) { work(i, side) })
		}
	},
}

func BenchmarkCaptureForks(b *testing.B) {
	for name, shape := range forkShapes {
		for _, scratch := range []bool{false, true} {
			atTwoSizes(b, fmt.Sprint(name, ",scratch=", scratch), 1000, func(b *testing.B, dev *braid.Device, n int) func() {
				x, temp := Zeros[int](b, dev, n), braid.Temp[int](1)
				work := func(i int, side *braid.Stream) { side.Do(plus(part(x, i, i+1), 1)) }
				if scratch {
					work = func(i int, side *braid.Stream) { side.Do(braid.Fill(temp, i), braid.Copy(part(x, i, i+1), temp)) }
				}
				return func() {
					_, err := capture(b, dev, func(s *braid.Stream) { shape(dev, s, n, work) })
					OK(b, err)
				}
			})
		}
	}
}

func BenchmarkEditEdges(b *testing.B) {
	for name, reorder := range map[string]func([]*braid.Node){
		"forward":  func([]*braid.Node) {},
		"backward": slices.Reverse[[]*braid.Node],
		"shuffled": func(nodes []*braid.Node) {
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
		},
	} {
		atTwoSizes(b, name, 5000, func(b *testing.B, dev *braid.Device, n int) func() {
			g := braid.NewGraph(dev)
			nodes := Sequence(n, func(int) *braid.Node { return g.Add(braid.Op{}) })
			join := g.WhenAll(nodes...)
			reorder(nodes)
			return func() {
				for _, edit := range []func(from, to *braid.Node) error{g.RemoveEdge, g.AddEdge} {
					for _, from := range nodes {
						if err := edit(from, join); err != nil {
							b.Fatal(err)
						}
					}
				}
			}
		})
	}
}

func TestJoiningManyStreamsAndForkingManyTakesFewEdges(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const n = 200
		x := Zeros[int](t, dev, n/2)
		g, err := capture(t, dev, func(s *braid.Stream) {
			forkShapes["twice"](dev, s, n, func(i int, side *braid.Stream) { side.Do(plus(part(x, i, i+1), 1)) })
		})
		OK(t, err)
		if edges := len(g.Edges()); edges > 2*n {
			t.Errorf("%d nodes have %d edges", n, edges)
		}
		OK(t, Run(t, dev, braid.Child(g)))
		Holds(t, dev, x, slices.Repeat([]int{2}, n/2)...)
	})
}

func TestEditingManyEdgesOfOneNode(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		g, random := braid.NewGraph(dev), rand.New(rand.NewPCG(3, 4))
		nodes := Sequence(100, func(int) *braid.Node { return g.Add(braid.Op{}) })
		join, present := g.WhenAll(nodes...), slices.Repeat([]bool{true}, len(nodes))
		for range 20 {
			for range 50 {
				i := random.IntN(len(nodes))
				if random.IntN(2) == 0 {
					OK(t, g.AddEdge(nodes[i], join))
					present[i] = true
					continue
				}
				if err := g.RemoveEdge(nodes[i], join); (err == nil) != present[i] {
					t.Fatalf("removing an edge that is present (%v) gives %v", present[i], err)
				}
				present[i] = false
			}
			var want []braid.Edge
			for i, from := range nodes {
				if present[i] {
					want = append(want, braid.Edge{From: from, To: join})
				}
			}
			Equal(t, g.Edges(), want)
		}
	})
}

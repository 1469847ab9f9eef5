package footprints

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func taskOf(t testing.TB, op braid.Op) plan.Task {
	t.Helper()
	task, err := core.Op(op).Task()
	OK(t, err)
	return task
}

func TestBoxesAreTightAndCertain(t *testing.T) {
	x, y := braid.Temp[int](12), braid.Temp[int](12)
	a, b := braid.Temp[int](6, 6), braid.Temp[int](6, 6)
	f, g := braid.Temp[int](3, 6, 6), braid.Temp[int](3, 6, 6)
	cells, shifted := braid.Temp[cell](12), braid.Temp[cell](12)
	for _, c := range []struct {
		name  string
		op    braid.Op
		param int
		want  []string
	}{
		{"wrapping", rotateOp(braid.Span(0, 3), y, x, -1), 1, []string{"[11:12]", "[0:2]"}},
		{"clamping in a loop", windowOp(braid.Span(0, 3), y, x, 2), 1, []string{"[0:5] maybe"}},
		{"a cross", smoothOp(a.Range().Inner(1), b, a), 1, []string{"[0:6, 1:5]", "[1:5, 0:6]"}},
		{"a guard", setHaloOp(a.Range(), a, 1), 0, []string{"[0:1, 0:6]", "[1:6, 0:1]", "[1:5, 5:6]", "[5:6, 1:6]"}},
		{"planes read through a table", pullOp(a.Range(), g, f, 6, 6), 1, []string{"[0:3, 0:6, 0:6]"}},
		{"planes written", pullOp(braid.Box(braid.Span(1, 2), braid.Span(0, 6)), g, f, 6, 6), 0, []string{"[0:3, 1:2, 0:6]"}},
		{"every field", shiftCellsOp(braid.Span(0, 4), shifted, cells), 0, []string{"[1:5]"}},
		{"one field", shiftCellsOp(braid.Span(0, 4), shifted, cells), 1, []string{"[0:4] maybe"}},
		{"whole rows of a slice", numberRowsOp(braid.Box(braid.Span(1, 3), braid.Span(0, 4)), x, 4), 0, []string{"[4:12]"}},
		{"parts of rows of a slice", numberRowsOp(braid.Box(braid.Span(1, 3), braid.Span(0, 3)), x, 4), 0, []string{"[4:11] maybe"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			launch := taskOf(t, c.op).(*plan.Launch)
			var got []string
			for _, use := range plan.Footprint(launch, launch.Args[c.param].View.Buffer) {
				text := fmt.Sprint(use.Box)
				if !use.Certain {
					text += " maybe"
				}
				got = append(got, text)
			}
			Equal(t, got, c.want)
		})
	}
}

func TestOnlySharedElementsMakeAnEdge(t *testing.T) {
	dev := Cramped(t, 1<<20)
	x, y, z := Zeros[int](t, dev, 16), Zeros[int](t, dev, 16), Zeros[int](t, dev, 16)
	a, b := Zeros[int](t, dev, 6, 6), Zeros[int](t, dev, 6, 6)
	left, right, inner := braid.Span(0, 8), braid.Span(8, 16), a.Range().Inner(1)
	for name, c := range map[string]struct {
		first, second braid.Op
		ordered       bool
	}{
		"halves":                    {mixOp(left, x, 1), mixOp(right, x, 1), false},
		"more than halves":          {mixOp(braid.Span(0, 9), x, 1), mixOp(right, x, 1), true},
		"a half and a view":         {mixOp(left, x, 1), braid.Fill(x.View(right), 1), false},
		"rows of a slice":           {mixOp(left, a, 1), braid.Fill(a.View(braid.Box(braid.Span(1, 6), braid.Span(2, 6))), 1), false},
		"halo and interior":         {setHaloOp(b.Range(), b, 1), smoothOp(inner, b, a), false},
		"a halo that is read":       {setHaloOp(a.Range(), a, 1), smoothOp(inner, b, a), true},
		"a corner that is not":      {setCornerOp(a), smoothOp(inner, b, a), false},
		"wrapping onto an element":  {rotateOp(left, y, x, -1), pokeOp(x, 15, 1), true},
		"wrapping past an element":  {rotateOp(left, y, x, -1), pokeOp(x, 14, 1), false},
		"the edge of a window":      {windowOp(left, y, x, 2), pokeOp(x, 9, 1), true},
		"beyond a window":           {windowOp(left, y, x, 2), pokeOp(x, 10, 1), false},
		"wherever data may lead":    {gatherOp(right, y, x, z), pokeOp(x, 7, 1), true},
		"where data cannot":         {gatherOp(right, y, x, z), pokeOp(x, 8, 1), false},
		"atomics on one element":    {countOddOp(left, x, y, 3), countOddOp(left, z, y, 3), true},
		"atomics on two":            {countOddOp(left, x, y, 3), countOddOp(left, z, y, 4), false},
		"threads":                   {setBlocksOp(braid.Blocks(2).Threads(4), x, 0), mixOp(right, x, 1), false},
		"one thread more":           {setBlocksOp(braid.Blocks(3).Threads(3), x, 0), mixOp(right, x, 1), true},
		"no indices":                {mixOp(braid.Span(3, 3), x, 1), mixOp(left, x, 1), false},
		"a launch that must fault":  {pokeOp(x, 16, 1), mixOp(left, x, 1), true},
		"a range beyond its arrays": {mixOp(braid.Span(16, 20), x, 1), mixOp(left, x, 1), true},
	} {
		p, err := plan.Lower(taskOf(t, braid.Seq(c.first, c.second)), 0)
		OK(t, err)
		if ordered := len(p.Graph.Nodes[1].Deps) > 0; ordered != c.ordered {
			t.Errorf("%s: in a Seq, ordered is %v", name, ordered)
		}

		recorded, err := flow.Record(dev, func(f *flow.Flow) {
			f.Do(c.first)
			f.Do(c.second)
		})
		OK(t, err)
		p, err = plan.Lower(taskOf(t, braid.Child(recorded)), 0)
		OK(t, err)
		if ordered := len(p.Graph.Nodes[1].Deps) > 0; ordered != c.ordered {
			t.Errorf("%s: in a recorded flow, ordered is %v", name, ordered)
		}

		g := braid.NewGraph(dev)
		g.Add(c.first)
		g.Add(c.second)
		if err := g.Check(); (err != nil) != c.ordered {
			t.Errorf("%s: Check returns %v", name, err)
		}
	}
}

// The function of the Update waits for a Read that follows a kernel on the same whole array. It would wait for ever if that followed it.
func TestAFlowRunsAKernelBesideWorkOnOtherElements(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		f, data, seen := flow.New(dev), []int{1, 2, 3, 4}, make(chan struct{})
		x, left, right := flow.Bind(f, data), braid.Span(0, 2), braid.Span(2, 4)
		f.Do(mixOp(x.Range(), x, 0))
		f.Do(braid.Update(x.View(left), func(ctx context.Context, values []int) error {
			values[0] = 0
			select {
			case <-seen:
			case <-ctx.Done():
			}
			return nil
		}))
		f.Do(mixOp(right, x, 1))
		f.Do(braid.Read(x.View(right), func(context.Context, []int) error {
			close(seen)
			return nil
		}))
		OK(t, f.Finish(Context(t)))
		Equal(t, data, []int{0, 6, 28, 37})
	})
}

func TestNothingReadsTheArrayOfALaunchThatMustFault(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		f := flow.New(dev)
		x := flow.Make[int](f, 4)
		f.Do(pokeOp(x, 4, 1))
		f.Do(braid.Read(x, func(context.Context, []int) error {
			t.Error("the Read has run")
			return nil
		}))
		if err := f.Finish(Context(t)); err == nil {
			t.Error("the flow has not failed")
		}
	})
}

func TestARecordedFlowStaysInOrderWhenItsOpsChange(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		All(t, func(t *testing.T, dev *braid.Device) {
			x := Zeros[int](t, dev, 2)
			record := func(firstEnd int) *braid.Graph {
				g, err := flow.Record(dev, func(f *flow.Flow) {
					f.Do(mixOp(braid.Span(0, firstEnd), x, 1))
					f.Do(mixOp(braid.Span(1, 2), x, 2))
				})
				OK(t, err)
				return g
			}
			wider := mixOp(x.Range(), x, 1)
			for name, change := range map[string]func(*braid.Graph) (*braid.Exec, error){
				"Node.Set": func(g *braid.Graph) (*braid.Exec, error) {
					OK(t, g.Nodes()[0].Set(wider))
					return g.Clone().Instantiate()
				},
				"Exec.Set": func(g *braid.Graph) (*braid.Exec, error) {
					e := Instantiate(t, g)
					return e, e.Set(g.Nodes()[0], wider)
				},
				"Update": func(g *braid.Graph) (*braid.Exec, error) {
					e := Instantiate(t, g)
					return e, e.Update(record(2))
				},
			} {
				t.Run(name, func(t *testing.T) {
					OK(t, Run(t, dev, braid.Fill(x, 0)))
					e, err := change(record(1))
					OK(t, err)
					OK(t, Launch(t, dev, e, 1))
					Holds(t, dev, x, 1, 5)
				})
			}
		})
	})
}

const randomLength = 24

// randomOps returns ops over short ranges of three whole arrays. It returns the same ones for the same seed.
func randomOps(seed uint64, arrays [3]array) (ops []braid.Op) {
	r := rand.New(rand.NewPCG(seed, 0))
	for range 14 {
		order := r.Perm(3)
		x, y, z := arrays[order[0]], arrays[order[1]], arrays[order[2]]
		lo := r.IntN(randomLength - 1)
		span := braid.Span(lo, min(lo+1+r.IntN(8), randomLength))
		choices := []braid.Op{
			mixOp(span, x, lo), doubleOp(span, x, y), rotateOp(span, x, y, r.IntN(9)-4), windowOp(span, x, y, r.IntN(3)),
			gatherOp(span, x, y, z), countOddOp(span, x, y, r.IntN(randomLength)), pokeOp(x, lo, lo),
			braid.Fill(x.View(span), lo), braid.Copy(x.View(span), y.View(span)),
		}
		ops = append(ops, choices[r.IntN(len(choices))])
	}
	return ops
}

// Each way to run the ops by their footprints must give what a stream does, which runs them one after another.
func TestRandomOpsRunAsIfInOrder(t *testing.T) {
	start := func(which int) []int { return Sequence(randomLength, func(i int) int { return 7*i + which }) }
	All(t, func(t *testing.T, dev *braid.Device) {
		for seed := range uint64(*programs) {
			var own, temps [3]array
			var loadTemps, storeTemps []braid.Op
			for i := range own {
				own[i], temps[i] = Zeros[int](t, dev, randomLength), braid.Temp[int](randomLength)
				storeTemps = append(storeTemps, braid.Copy(own[i], temps[i]))
				if i > 0 { // so the first counts on being zeroed
					loadTemps = append(loadTemps, braid.Upload(temps[i], start(i)))
				}
			}
			initial := func() [3][]int { return [3][]int{make([]int, randomLength), start(1), start(2)} }
			resultOf := func(ops ...braid.Op) (result [3][]int) {
				for i, values := range initial() {
					OK(t, Run(t, dev, braid.Upload(own[i], values)))
				}
				OK(t, Run(t, dev, ops...))
				for i := range own {
					result[i] = Get(t, dev, own[i])
				}
				return result
			}
			bindAndRun := func(f *flow.Flow, data [3][]int) {
				bound := [3]array{flow.Bind(f, data[0]), flow.Bind(f, data[1]), flow.Bind(f, data[2])}
				for _, op := range append(randomOps(seed, bound), randomOps(seed, bound)...) {
					f.Do(op)
				}
			}

			ops := randomOps(seed, own)
			want := resultOf(append(ops, ops...)...)
			twiceOnTemps := braid.Seq(append(randomOps(seed, temps), randomOps(seed, temps)...)...)
			got := map[string][3][]int{
				"a Seq":          resultOf(braid.Seq(ops...), braid.Seq(ops...)),
				"a loop":         resultOf(braid.Repeat(2, ops...)),
				"temporaries":    resultOf(braid.Seq(braid.Seq(loadTemps...), mixOp(braid.Span(0, 1), temps[0], 0), twiceOnTemps, braid.Seq(storeTemps...))),
				"a flow":         initial(),
				"a recorded one": initial(),
			}
			f := flow.New(dev)
			bindAndRun(f, got["a flow"])
			OK(t, f.Finish(Context(t)))
			g, err := flow.Record(dev, func(f *flow.Flow) { bindAndRun(f, got["a recorded one"]) })
			OK(t, err)
			OK(t, g.Check())
			OK(t, Launch(t, dev, Instantiate(t, g), 1))
			for how, result := range got {
				if fmt.Sprint(result) != fmt.Sprint(want) {
					t.Fatalf("seed %d, in %s: got %v, want %v", seed, how, result, want)
				}
			}
		}
	})
}

var programs = flag.Int("programs", 12, "random programs to run in each way")

// BenchmarkOrdering shows what it costs to make a launch's op and find its edges.
func BenchmarkOrdering(b *testing.B) {
	const n = 1 << 20
	x, y := braid.Temp[int](n), braid.Temp[int](n)
	p, q := braid.Temp[int](64, 64), braid.Temp[int](64, 64)
	for _, c := range []struct {
		name string
		op   func(i int) braid.Op
	}{
		{"whole", func(i int) braid.Op { return mixOp(x.Range(), x, i) }},
		{"half", func(i int) braid.Op { return mixOp(braid.Span(0, n/2), x, i) }},
		{"stencil", func(int) braid.Op { p, q = q, p; return smoothOp(p.Range().Inner(1), p, q) }},
		{"flat", func(int) braid.Op { return numberRowsOp(p.Range(), x, 64) }},
		{"never the same", func(i int) braid.Op { x, y = y, x; return rotateOp(x.Range(), x, y, i%n) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			tasks := 0
			number := func([]int) int { tasks++; return tasks }
			tracker := plan.NewTracker(number)
			tracker.Hurry()
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				task, _ := core.Op(c.op(i)).Task()
				tracker.Claim(task)
				tracker.Add(number(tracker.Deps()))
			}
		})
	}
}

// BenchmarkZones shows what a launch costs that is not in the cache.
func BenchmarkZones(b *testing.B) {
	x, a, f := braid.Temp[int](1000), braid.Temp[int](100, 100), braid.Temp[int](3, 100, 100)
	for _, op := range []braid.Op{
		smoothOp(a.Range().Inner(1), braid.Temp[int](100, 100), a),
		rotateOp(x.Range(), braid.Temp[int](1000), x, 1),
		windowOp(x.Range(), braid.Temp[int](1000), x, 3),
		pullOp(a.Range(), braid.Temp[int](3, 100, 100), f, 100, 100),
	} {
		launch := taskOf(b, op).(*plan.Launch)
		k, facts := launch.Code.General(), launch.Facts(nil)
		b.Run(k.Name, func(b *testing.B) {
			b.ReportAllocs()
			zones := 0
			for b.Loop() {
				zones = len(analysis.Zones(k, facts))
			}
			b.ReportMetric(float64(zones), "zones")
			b.ReportMetric(float64(k.Values), "values")
		})
	}
}

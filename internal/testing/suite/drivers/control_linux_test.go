package drivers

// These tests are of branches and loops.

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver/standin"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func isPersistent(n *standin.Node) bool  { return strings.HasPrefix(n.Kernel, "braid_loop_") }
func isCooperative(n *standin.Node) bool { return n.Cooperative }
func isIdle(n *standin.Node) bool        { return n.Kernel == "braid_idle" }

func TestTheFirstProgramRunsEverywhere(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		onEach(t, func(t *testing.T, d *standin.Driver, dev *braid.Device) {
			f := flow.New(dev)
			x, large := flow.Bind(f, []float64{2, 4, 8}), flow.Make[bool](f)
			f.Do(braid.DoWhile(large, halveOp(x.Range(), x, large)))
			OK(t, f.Finish(Context(t)))
			if got := count(d, isPersistent) > 0; got != Optimising() {
				t.Errorf("the loop is persistent: %v", got)
			}
			if count(d, isCooperative) > 0 {
				t.Error("a loop of one block is cooperative")
			}
			if got := count(d, is(standin.While)) > 0; got != Features(t, dev).Conditionals {
				t.Errorf("the loop is on the device: %v", got)
			}
		})
	})
}

func TestOnlyDriversThatAllowItGetACooperativeLoop(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	allows := map[string]bool{"12.6": true, "12.8": true, "13.0": true, "no pools": true, "no host registration": true}
	for name, config := range machines {
		t.Run(name, func(t *testing.T) {
			d, dev := install(t, config)
			x := Zeros[int](t, dev, 100_000)
			OK(t, Run(t, dev, braid.Repeat(100, bumpOp(x.Range(), x))))
			// A kernel with a loop of its own prefers small blocks, even where one would do.
			sums, m := Zeros[int](t, dev, 1000), Zeros[int](t, dev, 1000, 3)
			OK(t, Run(t, dev, braid.Repeat(100, sumRowsOp(sums.Range(), sums, m))))

			want := 0
			if allows[name] {
				want = 2
			}
			hasBlocks := func(n *standin.Node) bool { return isPersistent(n) && n.Grid[0] > 1 }
			if cooperative, large := count(d, isCooperative), count(d, hasBlocks); cooperative != want || large != want {
				t.Errorf("%d loops are cooperative and %d have several blocks, want %d", cooperative, large, want)
			}
		})
	}
}

func TestALoopThatGrowsBecomesCooperative(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	d, dev := install(t, standin.Config{})
	x := Zeros[int](t, dev, 100_000)
	g := braid.NewGraph(dev)
	loop := g.Add(braid.Repeat(100, bumpOp(braid.Span(0, 10), x)))
	e := Instantiate(t, g)
	OK(t, Launch(t, dev, e, 1))
	OK(t, e.Set(loop, braid.Repeat(100, bumpOp(x.Range(), x))))
	OK(t, Launch(t, dev, e, 1))
	if count(d, isCooperative) != 1 {
		t.Error("the larger loop runs in the node of the smaller, which is not cooperative")
	}
}

func TestASwitchIsOneNodeOrAnIfForEachCase(t *testing.T) {
	onEach(t, func(t *testing.T, d *standin.Driver, dev *braid.Device) {
		x, selector, yes := Zeros[int](t, dev, 4), Array(t, dev, []int{2}), Array(t, dev, []bool{true})
		first, second := bumpOp(x.Range(), x), braid.Fill(x, 7)
		OK(t, Run(t, dev, braid.Switch(selector, first, braid.Op{}, second), braid.If(yes, first, second)))

		var wantSwitches, wantIfs, wantLaunches int
		switch features := Features(t, dev); {
		case features.Switches:
			wantSwitches = 2
		case features.Conditionals:
			wantIfs = 4
		default:
			wantLaunches = 2
		}
		if switches, ifs := count(d, is(standin.Switch)), count(d, is(standin.If)); switches != wantSwitches || ifs != wantIfs {
			t.Errorf("there are %d Switch and %d If nodes, want %d and %d", switches, ifs, wantSwitches, wantIfs)
		}
		if launches := d.Launches(); wantLaunches > 0 && (len(launches) != wantLaunches || launches[1].Kernel != "braid_bump") {
			t.Errorf("the host launched %v, want the fill and then bump", launches)
		}
	})
}

func TestEveryCaseIsDecidedBeforeAnyRuns(t *testing.T) {
	d, dev := install(t, standin.Config{Version: 12040})
	selector := Zeros[int](t, dev)
	OK(t, Run(t, dev, braid.Switch(selector, braid.Fill(selector, 1), braid.Fill(selector, 2))))
	var order []string
	for i, n := range d.Graphs()[0].Nodes {
		order = append(order, string(n.Type))
		if i > 0 && n.Deps[0] != d.Graphs()[0].Nodes[i-1] {
			t.Errorf("node %d does not follow the one before", i)
		}
	}
	Equal(t, order, []string{"kernel", "kernel", "if", "if"})
}

// The stand-in fails the test if a body has no kernel.
func TestABodyThatDoesNothingHasAKernel(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		d, dev := install(t, standin.Config{Version: 12060})
		x, yes := Zeros[int](t, dev, 4), Zeros[bool](t, dev)
		work, none := bumpOp(x.Range(), x), bumpOp(braid.Span(0, 0), x)
		for _, op := range []braid.Op{
			braid.If(yes, braid.Op{}, braid.Op{}),
			braid.If(yes, none, braid.Op{}),
			braid.If(yes, work, none),
			braid.If(yes, braid.If(yes, none, none), braid.Op{}),
			braid.Switch(x.View(braid.Span(0, 1)), none, braid.Op{}, none),
			braid.Seq(none, braid.While(yes, none), none),
			braid.If(yes, braid.While(yes, work), none),
		} {
			OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, op)), 1))
		}
		if count(d, is(standin.If)) == 0 {
			t.Error("there was no If to check")
		}
	})
}

func TestEventsAndTracesNeedNoConditionalNodes(t *testing.T) {
	t.Setenv("BRAID_TRACE", t.TempDir()+"/trace.json")
	d, dev := install(t, standin.Config{Version: 12000})
	x, start, end := Zeros[int](t, dev, 4), dev.NewEvent(), dev.NewEvent()
	OK(t, Run(t, dev, braid.Record(start), bumpOp(x.Range(), x), braid.Record(end)))
	clocks := 0
	for _, l := range d.Launches() {
		if l.Kernel == "braid_clock" {
			clocks++
		}
	}
	if clocks == 0 {
		t.Error("the GPU's clock was never read")
	}
}

// The stand-in fails the test if a loop's chain of kernels is too short.
func TestOnlyAShortLoopGetsIdleKernels(t *testing.T) {
	t.Setenv("BRAID_OPT", "0")
	const nothing = -1
	for name, c := range map[string]struct {
		follows []int // the node that each kernel of the body comes after
		idle    int
	}{
		"empty":          {nil, 2},
		"one kernel":     {[]int{nothing}, 1},
		"two in a row":   {[]int{nothing, 0}, 0},
		"two abreast":    {[]int{nothing, nothing}, 1},
		"one beside two": {[]int{nothing, 0, nothing}, 1},
		"two after one":  {[]int{nothing, 0, 0}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			d, dev := install(t, standin.Config{})
			body := braid.NewGraph(dev)
			var nodes []*braid.Node
			for _, earlier := range c.follows {
				x := Zeros[int](t, dev, 4)
				var deps []*braid.Node
				if earlier != nothing {
					deps = append(deps, nodes[earlier])
				}
				nodes = append(nodes, body.Add(bumpOp(x.Range(), x), deps...))
			}
			OK(t, Run(t, dev, braid.Repeat(9, braid.Child(body))))
			if idle := count(d, isIdle); idle != c.idle {
				t.Errorf("there are %d idle kernels, want %d", idle, c.idle)
			}
			if count(d, isIdleAfterTwo) > 0 {
				t.Error("an idle kernel makes the longest path longer")
			}
		})
	}
}

// isIdleAfterTwo reports whether a node is an idle kernel that follows two others in a row.
func isIdleAfterTwo(n *standin.Node) bool {
	followsKernel := func(m *standin.Node) bool { return slices.ContainsFunc(m.Deps, is(standin.Kernel)) }
	return isIdle(n) && slices.ContainsFunc(n.Deps, followsKernel)
}

// The stand-in fails the test if a loop's chain of kernels is too short.
func TestLoopsOfAnyShapeHaveLongEnoughChains(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		const loops = 300
		d, dev := install(t, machines["no cooperative"])
		random, yes := rand.New(rand.NewPCG(1, 2)), Zeros[bool](t, dev)
		for range loops {
			body := braid.NewGraph(dev)
			var nodes []*braid.Node
			for range random.IntN(6) {
				x := Zeros[int](t, dev, 5000)
				work, none := bumpOp(x.Range(), x), bumpOp(braid.Span(0, 0), x)
				ops := []braid.Op{{}, none, work, work, braid.If(yes, work, none), braid.Repeat(2, work)}
				deps := slices.DeleteFunc(slices.Clone(nodes), func(*braid.Node) bool { return random.IntN(2) == 0 })
				nodes = append(nodes, body.Add(ops[random.IntN(len(ops))], deps...))
			}
			OK(t, Run(t, dev, braid.While(yes, braid.Child(body))))
		}
		if got := count(d, is(standin.While)); got < loops {
			t.Errorf("%d loops were checked, want at least %d", got, loops)
		}
	})
}

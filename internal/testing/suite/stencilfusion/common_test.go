package stencilfusion

import (
	"cmp"
	"flag"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/plan/optimise"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/target"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

var randomPrograms = flag.Uint64("programs", 12, "how many random programs each such test runs")

// optimised returns the graph that the optimiser of a large GPU makes of some ops, without folding or blocking in time. The cache may be nil.
func optimised(t *testing.T, cache *optimise.Cache, ops ...braid.Op) *plan.Graph {
	t.Helper()
	task, _ := core.Op(braid.Seq(ops...)).Task()
	p, err := plan.Lower(task, 0)
	OK(t, err)
	gpu := GPUTarget(128, 2048)
	gpu.Folding = false
	gpu.Blocking = target.Blocking{}
	gpu.Rotation.BranchBytes = 0
	return optimise.Plan(p, &gpu, cmp.Or(cache, new(optimise.Cache)), optimise.Options{}).Graph
}

// launchesOf returns the launches that stand directly in that graph.
func launchesOf(t *testing.T, cache *optimise.Cache, ops ...braid.Op) (launches []*plan.Launch) {
	t.Helper()
	for _, n := range optimised(t, cache, ops...).Nodes {
		if l, isLaunch := n.Task.(*plan.Launch); isLaunch {
			launches = append(launches, l)
		}
	}
	return launches
}

// A scene makes the arrays of one copy of a program, and remembers them.
type scene struct {
	t        *testing.T
	dev      *braid.Device
	contents []func() []int
}

// grid returns an array whose elements differ from each other, and from those of the scene's other arrays.
func (s *scene) grid(name string, extents ...int) *braid.Array[int] {
	size := 1
	for _, extent := range extents {
		size *= extent
	}
	salt := len(s.contents)
	a := Array(s.t, s.dev, Sequence(size, func(i int) int { return (i*i + 31*i*salt + salt) % 1009 }), extents...).Named(name)
	s.contents = append(s.contents, func() []int { return Get(s.t, s.dev, a) })
	return a
}

// counter returns a single number that starts at zero.
func (s *scene) counter(name string) *braid.Array[int] {
	a := Zeros[int](s.t, s.dev).Named(name)
	s.contents = append(s.contents, func() []int { return Get(s.t, s.dev, a) })
	return a
}

// A program is some ops, and what the optimiser must say of them.
type program struct {
	name string
	// passes is how often a loop repeats the ops. With 0 there is no loop.
	passes int
	ops    func(s *scene) []braid.Op
	// says lists phrases of the explanation, each within one line, with … for any text. One that starts with "no " must be absent.
	// One that starts with "gpu " holds only where kernels run from their IR. One that starts
	// with "large " needs arrays that are large for the device, and so does not hold on a real GPU.
	says []string
}

// checkAll runs each program on every device. It must leave the bytes that its ops do when a stream gets them one by one.
// What the optimiser says counts where it does not block loops in time.
func checkAll(t *testing.T, programs []program) {
	t.Setenv("BRAID_OPT", "1")
	EachUnblocked(t, func(t *testing.T, dev *braid.Device) {
		for _, p := range programs {
			t.Run(p.name, func(t *testing.T) { p.check(t, dev) })
		}
	})
	t.Run("blocked", func(t *testing.T) {
		EachThatBlocks(t, func(t *testing.T, dev *braid.Device) {
			for _, p := range programs {
				if p.passes > 0 {
					p.says = nil
					t.Run(p.name, func(t *testing.T) { p.check(t, dev) })
				}
			}
		})
	})
}

func (p program) check(t *testing.T, dev *braid.Device) {
	rewritten, plain := &scene{t: t, dev: dev}, &scene{t: t, dev: dev}
	op := braid.Seq(p.ops(rewritten)...)
	if p.passes > 0 {
		op = braid.Repeat(p.passes, op)
	}
	e := Instantiate(t, GraphOf(dev, op))
	text, err := e.Explain()
	OK(t, err)
	for _, phrase := range p.says {
		phrase, needsIR := strings.CutPrefix(phrase, "gpu ")
		phrase, needsLarge := strings.CutPrefix(phrase, "large ")
		phrase, absent := strings.CutPrefix(phrase, "no ")
		applies := (RunsIR(dev) || !needsIR) && (!IsGPU(dev) || !needsLarge)
		if applies && hasLine(text, phrase) == absent {
			t.Errorf("%q is present=%v in:\n%s", phrase, absent, text)
		}
	}
	OK(t, Launch(t, dev, e, 1))

	var unrolled []braid.Op
	body := p.ops(plain)
	for range max(p.passes, 1) {
		unrolled = append(unrolled, body...)
	}
	OK(t, Run(t, dev, unrolled...))
	for i, contents := range rewritten.contents {
		Equal(t, contents(), plain.contents[i]())
	}
}

// hasLine reports whether some line has all the pieces of a phrase, in order.
func hasLine(text, phrase string) bool {
	for line := range strings.Lines(text) {
		found := true
		for piece := range strings.SplitSeq(phrase, "…") {
			var present bool
			_, line, present = strings.Cut(line, piece)
			found = found && present
		}
		if found {
			return true
		}
	}
	return false
}

// box returns the range whose dimensions have the given starts and ends, in turn.
func box(bounds ...int) braid.Range {
	var spans []braid.Range
	for i := 0; i < len(bounds); i += 2 {
		spans = append(spans, braid.Span(bounds[i], bounds[i+1]))
	}
	return braid.Box(spans...)
}

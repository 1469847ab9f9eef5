package fft_test

// This file runs the ops in each way that Braid has.

import (
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/fft"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// A mixer changes a real matrix by all four functions. Its result is no identity, so a pass that is skipped or repeated shows.
type mixer struct{ rows, cols int }

func (m mixer) op(x *braid.Array[float32]) braid.Op {
	half := braid.Temp[complex64](m.rows, m.cols/2+1)
	return braid.Seq(
		fft.ForwardReal(half, x),
		fft.Forward(half, half, fft.Axes(0)),
		fft.Inverse(half, half, fft.Axes(1)),
		fft.InverseReal(x, half),
	)
}

func (m mixer) onHost(x grid, passes int) grid {
	both := []int{0, 1}
	for range passes {
		x = x.forwardReal(both).forward([]int{0}).inverse([]int{1}).inverseReal(both, m.cols)
	}
	return x
}

// A way runs an op twice.
type way func(t *testing.T, dev *braid.Device, op braid.Op)

var ways = map[string]way{
	"stream": func(t *testing.T, dev *braid.Device, op braid.Op) { OK(t, Run(t, dev, op, op)) },
	"graph": func(t *testing.T, dev *braid.Device, op braid.Op) {
		g := GraphOf(dev, op)
		OK(t, g.Check())
		OK(t, Launch(t, dev, Instantiate(t, g), 2))
	},
	"capture": func(t *testing.T, dev *braid.Device, op braid.Op) {
		s, g := dev.NewStream(), braid.NewGraph(dev)
		OK(t, s.BeginCapture(g, braid.Global))
		s.Do(op)
		s.Do(op)
		_, err := s.EndCapture()
		OK(t, err)
		OK(t, Launch(t, dev, Instantiate(t, g), 1))
	},
	"flow": func(t *testing.T, dev *braid.Device, op braid.Op) {
		f := flow.New(dev)
		f.Do(op)
		f.Do(op)
		OK(t, f.Finish(Context(t)))
	},
	"counted loop": func(t *testing.T, dev *braid.Device, op braid.Op) {
		OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, braid.Repeat(2, op))), 1))
	},
	"conditional loop": func(t *testing.T, dev *braid.Device, op braid.Op) {
		flags := Array(t, dev, []bool{true, true})
		now, next := flags.Sub(0), flags.Sub(1)
		OK(t, Run(t, dev, braid.While(now, op, braid.Copy(now, next), braid.Fill(next, false))))
	},
}

func TestEveryWayGivesTheSameBits(t *testing.T) {
	mixers := []mixer{{2, 2}, {67, 22}, {40, 15}, {1200, 128}}
	All(t, func(t *testing.T, dev *braid.Device) {
		for _, m := range mixers[:effort(dev, 1, 3, 4)] {
			in := noise(seeded(), []int{m.rows, m.cols}).realPart()
			want := m.onHost(in, 2)
			var first []float32
			for name, run := range ways {
				x := arrayOf[float32](t, dev, in)
				run(t, dev, m.op(x))
				if e := relativeError(Get(t, dev, x), want.data); !(e < 1e-5) {
					t.Fatalf("%+v in a %s has the relative error %.2g", m, name, e)
				}
				if first == nil {
					first = Get(t, dev, x)
				}
				Equal(t, Get(t, dev, x), first)
			}
		}
	})
}

// The optimiser rewrites only loops of some length.
func TestLongLoop(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		for _, p := range []problem{whole(11), whole(64), whole(67), whole(12, 26)} {
			in := noise(seeded(), p.shape)
			x, spectrum := arrayOf[complex128](t, dev, in), poisoned[complex128](t, dev, p.shape)
			OK(t, Run(t, dev, braid.Repeat(20, fft.Forward(spectrum, x), braid.Fill(x, 0), fft.Inverse(x, spectrum))))
			isClose(t, dev, "twenty round trips", x, in)
		}
	})
}

func TestFlowLacksNoEdge(t *testing.T) {
	CheckFlow(t, func(f *flow.Flow) {
		m := mixer{67, 22}
		x := flow.Make[float32](f, m.rows, m.cols)
		f.Do(m.op(x))
		f.Do(m.op(x))
	})
}

// A kernel that is too long, or whose checks are not proved, runs without its row loop. That is several times as slow.
func TestCPURunsRowLoops(t *testing.T) {
	dev, err := braid.Open("cpu")
	OK(t, err)
	defer dev.Close()
	for _, m := range []mixer{{64, 8 * 3 * 5}, {7 * 61, 75}, {67, 36}} {
		text := Explain(t, dev, m.op(Zeros[float32](t, dev, m.rows, m.cols)))
		if buildHasLoops := strings.Contains(text, "rows: "); buildHasLoops && strings.Contains(text, "function: ") {
			t.Errorf("%+v:\n%s", m, text)
		}
	}
}

package cuda_test

//go:generate go tool braid gen

import (
	_ "embed"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/cuda"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

var (
	//go:embed testdata/kernels.cu
	source string
	//go:embed testdata/kernels.ptx
	ptx []byte
	//go:embed testdata/kernels.cubin
	cubin []byte
	//go:embed testdata/kernels.fatbin
	fatbin []byte
)

//braid:kernel
func advance(i kernel.Index, x []int32) { x[i] += int32(i) + 1 }

//braid:kernel
func triple(i kernel.Index, y []int32) { y[i] *= 3 }

// stamp faults unless *at is an index of x.
//
//braid:kernel
func stamp(_ kernel.Index, x []int32, at *int) { x[*at] = 7 }

func load(t *testing.T, dev *braid.Device, image []byte) *cuda.Module {
	t.Helper()
	NeedsModules(t, dev)
	m, err := cuda.Load(dev, image)
	OK(t, err)
	return m
}

func find(t *testing.T, m *cuda.Module, name string) *cuda.Kernel {
	t.Helper()
	k, err := m.Kernel(name)
	OK(t, err)
	return k
}

type vector = *braid.Array[int32]

func axpy(k *cuda.Kernel, a int32, x, y vector) braid.Op {
	return k.Op(braid.Cover(x.Len()).Threads(128), cuda.Value(int32(x.Len())), cuda.Value(a), cuda.Reads(x), cuda.Writes(y))
}

// testOrder puts a foreign op between two Go kernels, and runs the three several
// times in each way that Braid has. The op must do to y what model does to an element.
func testOrder(t *testing.T, dev *braid.Device, foreign func(x, y vector) braid.Op, model func(x, y int32) int32) {
	const n, passes = 1 << 20, 3
	pass := func(x, y vector) []braid.Op {
		return []braid.Op{advanceOp(x.Range(), x), foreign(x, y), tripleOp(y.Range(), y)}
	}
	want := Sequence(n, func(i int) (y int32) {
		for p := range int32(passes) {
			y = 3 * model((p+1)*int32(i+1), y)
		}
		return y
	})
	launch := func(t *testing.T, g *braid.Graph, times int) {
		s := dev.NewStream()
		for range times {
			g.Submit(s)
		}
		OK(t, s.Sync(Context(t)))
		OK(t, g.Close())
	}
	for name, run := range map[string]func(t *testing.T, x, y vector){
		"stream": func(t *testing.T, x, y vector) {
			for range passes {
				OK(t, Run(t, dev, pass(x, y)...))
			}
		},
		"flow": func(t *testing.T, x, y vector) {
			f := flow.New(dev)
			for range passes {
				for _, op := range pass(x, y) {
					f.Do(op)
				}
			}
			OK(t, f.Finish(Context(t)))
		},
		"graph": func(t *testing.T, x, y vector) {
			g := braid.NewGraph(dev)
			g.Add(braid.Seq(pass(x, y)...))
			launch(t, g, passes)
		},
		"loop": func(t *testing.T, x, y vector) { OK(t, Run(t, dev, braid.Repeat(passes, pass(x, y)...))) },
		"branch in a loop": func(t *testing.T, x, y vector) {
			yes, no := Array(t, dev, []bool{true}), Zeros[bool](t, dev)
			OK(t, Run(t, dev, braid.Repeat(passes, braid.If(yes, braid.Seq(pass(x, y)...), braid.Op{}), braid.If(no, foreign(x, y), braid.Op{}))))
		},
		"temporaries": func(t *testing.T, _, y vector) {
			g, a, b := braid.NewGraph(dev), braid.Temp[int32](n), braid.Temp[int32](n)
			g.Add(braid.Seq(braid.Seq(pass(a, b)...), braid.Repeat(passes-1, pass(a, b)...), braid.Copy(y, b)))
			launch(t, g, 2)
		},
	} {
		t.Run(name, func(t *testing.T) {
			x, y := Zeros[int32](t, dev, n), Zeros[int32](t, dev, n)
			run(t, x, y)
			Holds(t, dev, y, want...)
		})
	}
}

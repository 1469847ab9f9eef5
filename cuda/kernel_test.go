package cuda_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/cuda"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestEachKindOfImage(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		NeedsModules(t, dev)
		for name, obtain := range map[string]func() (*cuda.Module, error){
			"ptx":    func() (*cuda.Module, error) { return cuda.Load(dev, ptx) },
			"cubin":  func() (*cuda.Module, error) { return cuda.Load(dev, cubin) },
			"fatbin": func() (*cuda.Module, error) { return cuda.Load(dev, fatbin) },
			"source": func() (*cuda.Module, error) { return cuda.Compile(dev, source) },
		} {
			t.Run(name, func(t *testing.T) {
				m, err := obtain()
				if name == "cubin" && dev.Info().Capability.Major != 9 {
					Fails(t, err, errors.ErrUnsupported, "compiled for")
					return
				}
				if name == "source" && errors.Is(err, errors.ErrUnsupported) {
					t.Skip(err)
				}
				OK(t, err)
				x, y := Array(t, dev, []int32{1, 2, 3}), Array(t, dev, []int32{10, 20, 30})
				OK(t, Run(t, dev, axpy(find(t, m, "axpy"), 2, x, y)))
				Holds(t, dev, y, 12, 24, 36)
				OK(t, m.Close())
			})
		}
	})
}

func TestAKernelIsOrderedAmongGoKernels(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		k := find(t, load(t, dev, ptx), "axpy")
		testOrder(t, dev, func(x, y vector) braid.Op { return axpy(k, 5, x, y) }, func(x, y int32) int32 { return y + 5*x })
	})
}

func TestAFlowMovesWhatAKernelDeclares(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		x, y, f := []int32{1, 2, 3, 4}, []int32{10, 20, 30, 40}, flow.New(dev)
		part := braid.Span(1, 3)
		f.Do(axpy(find(t, load(t, dev, ptx), "axpy"), 2, flow.Bind(f, x).View(part), flow.Bind(f, y).View(part)))
		OK(t, f.Finish(Context(t)))
		Equal(t, y, []int32{10, 24, 36, 40})
	})
}

func TestArgumentsAndGeometry(t *testing.T) {
	type mixed struct {
		small int8
		wide  float64
		three [3]int16
	}
	GPU(t, func(t *testing.T, dev *braid.Device) {
		m := load(t, dev, ptx)
		for name, wrap := range map[string]func(...braid.Op) braid.Op{
			"launched": braid.Seq,
			"as nodes": func(ops ...braid.Op) braid.Op { return braid.Repeat(3, ops...) },
		} {
			t.Run(name, func(t *testing.T) {
				const n = 15_000 // more than the 48 KiB that a kernel gets without asking
				rising := Sequence(n, func(i int) int32 { return int32(i) })
				values, sizes, x := Zeros[float64](t, dev, 5), Zeros[int32](t, dev, 6), Array(t, dev, rising)
				OK(t, Run(t, dev, wrap(
					find(t, m, "unpack").Op(braid.Blocks(1), cuda.Value(int8(-3)), cuda.Value(mixed{7, 0.25, [3]int16{1, 2, -300}}), cuda.Value(float32(1.5)), cuda.Overwrites(values)),
					find(t, m, "geometry").Op(braid.Blocks(2, 3, 4).Threads(5, 6, 7), cuda.Overwrites(sizes)),
					find(t, m, "geometry").Op(braid.Blocks(0), cuda.Overwrites(sizes)),
					find(t, m, "reverse").WithShared(4*n).Op(braid.Blocks(1).Threads(256), cuda.Value(int32(n)), cuda.Writes(x)),
					find(t, m, "idle").Op(braid.Blocks(1)),
				)))
				Holds(t, dev, values, -3, 7, 0.25, -300, 1.5)
				Holds(t, dev, sizes, 2, 3, 4, 5, 6, 7)
				slices.Reverse(rising)
				Holds(t, dev, x, rising...)
			})
		}
	})
}

func TestSetSwapsForeignAndGoKernels(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		k, x, y := find(t, load(t, dev, ptx), "axpy"), Array(t, dev, []int32{1}), Zeros[int32](t, dev, 1)
		g, s := braid.NewGraph(dev), dev.NewStream()
		n := g.Add(axpy(k, 1, x, y))
		e, err := g.Instantiate()
		OK(t, err)
		for _, op := range []braid.Op{axpy(k, 10, x, y), tripleOp(y.Range(), y), axpy(k, 100, x, y)} {
			e.Launch(s)
			OK(t, e.Set(n, op))
		}
		e.Launch(s)
		OK(t, s.Sync(Context(t)))
		Holds(t, dev, y, (1+10)*3+100)
	})
}

func TestBadLaunches(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		m := load(t, dev, ptx)
		k, one := find(t, m, "axpy"), braid.Blocks(1)
		n, x := cuda.Value(int32(1)), cuda.Writes(Zeros[int32](t, dev, 1))
		for text, op := range map[string]braid.Op{
			"takes 4 arguments, of [4 4 8 8] bytes, not 3":                     k.Op(one, n, n, x),
			"argument 2 of kernel axpy must have 4 bytes, and is a value of 8": k.Op(one, n, cuda.Value(1), x, x),
			"argument 1 of kernel axpy must have 4 bytes, and is a pointer":    k.Op(one, x, n, x, x),
			"argument 3 of kernel axpy: invalid argument: it is nil":           k.Op(one, n, n, nil, x),
			"found []int32":                    k.Op(one, n, n, cuda.Value([]int32{1}), x),
			"the array is nil":                 k.Op(one, n, n, cuda.Reads[int32](nil), x),
			"at most 256 threads, not 512":     k.Op(one.Threads(512), n, n, x, x),
			"not negative":                     k.Op(braid.Blocks(-1), n, n, x, x),
			"dynamic shared memory, not -1":    k.WithShared(-1).Op(one, n, n, x, x),
			"shared memory, not 1073741824":    k.WithShared(1<<30).Op(one, n, n, x, x),
			"Temp that is read but never writ": k.Op(one, n, n, cuda.Reads(braid.Temp[int32](1)), x),
		} {
			t.Run(text, func(t *testing.T) { Fails(t, Run(t, dev, op), braid.ErrInvalid, text, "kernel_test.go") })
		}
		_, err := m.Kernel("saxpy")
		Fails(t, err, braid.ErrInvalid, `"saxpy"`, "axpy, geometry, idle, reverse, unpack")

		other, err := braid.Open(dev.Info().ID)
		OK(t, err)
		defer other.Close()
		Fails(t, Run(t, other, find(t, m, "idle").Op(one)), braid.ErrInvalid, "the module of kernel idle", "another device")
	})
}

func TestBadCodeKeepsItsLog(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		NeedsModules(t, dev)
		_, err := cuda.Load(dev, []byte(".version 7.0\n.target sm_70 .address_size 64\n.entry k() { nonsense; }"))
		Fails(t, err, braid.ErrInvalid)
		if d, ok := errors.AsType[*braid.DriverError](err); !ok || !strings.Contains(d.Log, "line 3") {
			t.Errorf("the error does not hold the assembler's log: %+v", err)
		}
		_, err = cuda.Load(dev, cubin[:len(cubin)/2])
		Fails(t, err, braid.ErrInvalid, "cut short")

		_, err = cuda.Compile(dev, "__global__ void k() { first = 1; second = 2; }")
		if errors.Is(err, errors.ErrUnsupported) {
			t.Skip(err)
		}
		if _, ok := errors.AsType[*cuda.CompileError](err); !ok || !strings.Contains(fmt.Sprintf("%+v", err), "second") {
			t.Errorf("the error does not hold the compiler's log: %+v", err)
		}
	})
}

func TestSubmittedWorkKeepsItsModule(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		m, x, y := load(t, dev, ptx), Array(t, dev, []int32{1}), Zeros[int32](t, dev, 1)
		g, s := braid.NewGraph(dev), dev.NewStream()
		op := axpy(find(t, m, "axpy"), 1, x, y)
		g.Add(op)
		gate := make(chan struct{})
		s.Do(braid.Host(func(context.Context) error { <-gate; return nil }), op)
		g.Submit(s)
		OK(t, m.Close())
		OK(t, dev.Trim())
		close(gate)
		OK(t, s.Sync(Context(t)))
		Holds(t, dev, y, 2)

		OK(t, dev.Trim()) // which now unloads the module
		g.Submit(s)
		Fails(t, s.Sync(Context(t)), braid.ErrClosed, "the module of kernel axpy")
		_, err := m.Kernel("axpy")
		Fails(t, err, braid.ErrClosed)
		OK(t, errors.Join(m.Close(), g.Close()))
	})
}

func TestTheCPUIsUnsupported(t *testing.T) {
	dev, err := braid.Open("cpu")
	OK(t, err)
	defer dev.Close()
	call := cuda.Call("gemm", func(cuda.Stream, []cuda.Pointer) error { panic("called") }, cuda.Writes(braid.Temp[int32]()))
	f := flow.New(dev)
	f.Do(call)
	_, loadErr := cuda.Load(dev, ptx)
	_, compileErr := cuda.Compile(dev, source)
	_, wrapErr := cuda.Wrap[int32](dev, 16, 1)
	for _, c := range []struct {
		feature string
		err     error
	}{
		{"cuda.Load", loadErr},
		{"cuda.Compile", compileErr},
		{"cuda.Wrap", wrapErr},
		{"cuda.Within", cuda.Within(dev, func() error { panic("called") })},
		{"gemm", Run(t, dev, call)},
		{"gemm", Run(t, dev, braid.Repeat(2, call))},
		{"gemm", f.Finish(Context(t))},
	} {
		Fails(t, c.err, errors.ErrUnsupported, "needs an NVIDIA GPU")
		if u, ok := errors.AsType[*braid.UnsupportedError](c.err); !ok || u.Feature != c.feature {
			t.Errorf("got error %v, want an UnsupportedError for %s", c.err, c.feature)
		}
	}
}

func TestNilAndZeroValues(t *testing.T) {
	dev, err := braid.Open("cpu")
	OK(t, err)
	defer dev.Close()
	_, loadErr := cuda.Load(nil, ptx)
	_, kernelErr := new(cuda.Module).Kernel("axpy")
	for _, err := range []error{
		loadErr, kernelErr, (*cuda.Module)(nil).Close(), cuda.Within(nil, nil),
		Run(t, dev, (*cuda.Kernel)(nil).WithShared(1).Op(braid.Blocks(1))),
		Run(t, dev, new(cuda.Kernel).Op(braid.Blocks(1))),
		Run(t, dev, cuda.Call("", nil)),
		Run(t, dev, cuda.Call("", func(cuda.Stream, []cuda.Pointer) error { return nil }, cuda.Operand{})),
	} {
		Fails(t, err, braid.ErrInvalid, "nil", "kernel_test.go")
	}
}

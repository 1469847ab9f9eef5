//go:build !nocuda

package cuda_test

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/cuda"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

var libcuda = sync.OnceValues(func() (uintptr, error) { return purego.Dlopen("libcuda.so.1", purego.RTLD_NOW) })

// library calls the driver directly, as any other library would.
//
//go:uintptrescapes
func library(name string, args ...uintptr) error {
	handle, err := libcuda()
	if err != nil {
		return err
	}
	address, err := purego.Dlsym(handle, name)
	if err != nil {
		return err
	}
	if code, _, _ := purego.SyscallN(address, args...); int32(code) != 0 {
		return fmt.Errorf("%s gave %d", name, int32(code))
	}
	return nil
}

// assign clears y, and then copies x to it.
func assign(x, y vector) braid.Op {
	return cuda.Call("assign", func(s cuda.Stream, p []cuda.Pointer) error {
		return errors.Join(
			library("cuMemsetD32Async", uintptr(p[1]), 0, uintptr(y.Len()), uintptr(s)),
			library("cuMemcpyAsync", uintptr(p[1]), uintptr(p[0]), uintptr(4*x.Len()), uintptr(s)),
		)
	}, cuda.Reads(x), cuda.Overwrites(y))
}

func TestACallIsOrderedAmongGoKernels(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) { testOrder(t, dev, assign, func(x, _ int32) int32 { return x }) })
}

func TestALoopRecordsACallOnce(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		calls, x := 0, Array(t, dev, []int32{1})
		nothing := cuda.Call("nothing", func(cuda.Stream, []cuda.Pointer) error { calls++; return nil }, cuda.Writes(x))
		OK(t, Run(t, dev, braid.Repeat(4, nothing, tripleOp(x.Range(), x))))
		Holds(t, dev, x, 81)
		if calls != 1 {
			t.Errorf("the function was called %d times", calls)
		}
	})
}

func TestAFailedCallLeavesTheDeviceUsable(t *testing.T) {
	refused := errors.New("refused")
	for _, c := range []struct {
		name     string
		fn       func(cuda.Stream) error
		want     error
		text     string
		recorded bool // whether it fails only then
	}{
		{"error", func(cuda.Stream) error { return refused }, refused, "gemm: refused", false},
		{"panic", func(cuda.Stream) error { panic(refused) }, refused, "panicked", false},
		{"goexit", func(cuda.Stream) error { runtime.Goexit(); return nil }, nil, "Goexit", false},
		{"wait", func(s cuda.Stream) error { return library("cuStreamSynchronize", uintptr(s)) }, braid.ErrCapture, "cannot record", true},
		{"allocate", func(s cuda.Stream) error {
			var p uintptr
			if err := library("cuMemAllocAsync", uintptr(unsafe.Pointer(&p)), 64, uintptr(s)); err != nil {
				return err
			}
			return library("cuMemFreeAsync", p, uintptr(s))
		}, braid.ErrCapture, "allocation", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			GPU(t, func(t *testing.T, dev *braid.Device) {
				call := cuda.Call("gemm", func(s cuda.Stream, _ []cuda.Pointer) error { return c.fn(s) })
				failures := []error{Run(t, dev, braid.Repeat(2, call)), Run(t, dev, call)}
				if c.recorded {
					OK(t, failures[1])
					failures = failures[:1]
				}
				for _, err := range failures {
					want := c.want
					if p, ok := errors.AsType[*braid.HostPanic](err); ok && want == nil {
						want = p
					}
					Fails(t, err, want, c.text)
				}
				x, y := Array(t, dev, []int32{7}), Zeros[int32](t, dev, 1)
				OK(t, Run(t, dev, braid.Repeat(2, assign(x, y))))
				Holds(t, dev, y, 7)
			})
		})
	}
}

// allocate returns memory that Braid does not know of.
func allocate(t *testing.T, dev *braid.Device, bytes int) (p cuda.Pointer) {
	OK(t, cuda.Within(dev, func() error { return library("cuMemAlloc_v2", uintptr(unsafe.Pointer(&p)), uintptr(bytes)) }))
	t.Cleanup(func() { OK(t, cuda.Within(dev, func() error { return library("cuMemFree_v2", uintptr(p)) })) })
	return p
}

func TestWrappedMemoryIsSharedAndStaysItsOwners(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		p, data := allocate(t, dev, 40), []int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}
		OK(t, cuda.Within(dev, func() error {
			return errors.Join(library("cuMemcpyHtoD_v2", uintptr(p), uintptr(unsafe.Pointer(&data[0])), 40), library("cuCtxSynchronize"))
		}))
		a, err := cuda.Wrap[int32](dev, p+16, 2, 3)
		OK(t, err)
		op := tripleOp(braid.Span(0, 6), a)
		OK(t, Run(t, dev, op))
		OK(t, a.Close())
		Fails(t, Run(t, dev, op), braid.ErrClosed)
		OK(t, cuda.Within(dev, func() error { return library("cuMemcpyDtoH_v2", uintptr(unsafe.Pointer(&data[0])), uintptr(p), 40) }))
		Equal(t, data, []int32{0, 1, 2, 3, 12, 15, 18, 21, 24, 27})
		if stats, err := dev.MemoryStats(); err != nil || stats.Live != 0 || stats.Peak != 0 {
			t.Errorf("got %+v and error %v, want no bytes counted", stats, err)
		}
	})
}

func TestWrapTakesMemoryFromAPool(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		var p cuda.Pointer
		OK(t, cuda.Within(dev, func() error {
			return errors.Join(library("cuMemAllocAsync", uintptr(unsafe.Pointer(&p)), 8, 0), library("cuCtxSynchronize"))
		}))
		a, err := cuda.Wrap[int32](dev, p, 2)
		OK(t, err)
		OK(t, Run(t, dev, braid.Fill(a, 4)))
		Holds(t, dev, a, 4, 4)
		OK(t, cuda.Within(dev, func() error { return library("cuMemFree_v2", uintptr(p)) }))
	})
}

func TestWrapRefusesWhatKernelsCannotUse(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		p, host := allocate(t, dev, 4096), new([4]int32)
		for _, c := range []struct {
			address cuda.Pointer
			n       int
			text    string
		}{
			{0, 1, "not device memory"},
			{cuda.Pointer(uintptr(unsafe.Pointer(host))), 1, "not device memory"},
			{p + 4, 1, "multiple of 16"},
			{p + 16, 1024, "has only 4080"},
			{p, -1, "negative"},
		} {
			t.Run(c.text, func(t *testing.T) {
				_, err := cuda.Wrap[int32](dev, c.address, c.n)
				Fails(t, err, braid.ErrInvalid, c.text)
			})
		}
	})
}

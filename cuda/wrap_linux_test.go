//go:build !nocuda

package cuda_test

import (
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/cuda"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestMemoryIsWrappedOnlyOnce(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		p := allocate(t, dev, 64)
		first, err := cuda.Wrap[int32](dev, p, 8)
		OK(t, err)
		_, err = cuda.Wrap[int32](dev, p+16, 8)
		Fails(t, err, braid.ErrInvalid, "already wrapped", "wrap_linux_test.go")
		_, err = cuda.Wrap[int32](dev, p+32, 8)
		OK(t, err)

		OK(t, Run(t, dev, braid.Fill(first, 4)))
		OK(t, first.Close())
		again, err := cuda.Wrap[int32](dev, p+16, 2)
		OK(t, err)
		Holds(t, dev, again, 4, 4)
	})
}

func TestAnArraysOwnMemoryIsNotWrapped(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[int32](t, dev, 8)
		var p cuda.Pointer
		OK(t, Run(t, dev, cuda.Call("address", func(_ cuda.Stream, arrays []cuda.Pointer) error { p = arrays[0]; return nil }, cuda.Reads(x))))
		_, err := cuda.Wrap[int32](dev, p+16, 2)
		Fails(t, err, braid.ErrInvalid, "Braid's own memory")
		OK(t, x.Close())
	})
}

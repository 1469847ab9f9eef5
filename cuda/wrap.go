package cuda

import (
	"github.com/braid-gpu/braid"
	gpu "github.com/braid-gpu/braid/internal/backend/cuda"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/engine"
)

// Wrap returns device memory that other code allocated as a row-major array. The
// address must be a multiple of 16.
//
// The caller still owns the memory: closing the array does not free it, and it
// must last until the work that uses the array has ended.
//
// Memory belongs to one array at a time; use views for its parts. Wrap fails with
// [braid.ErrInvalid] on Braid's own memory, and on memory that overlaps another
// wrapped array, until that is closed or dropped and its work has ended.
func Wrap[T any](dev *braid.Device, address Pointer, extents ...int) (*braid.Array[T], error) {
	site := errs.Caller()
	a := core.NewArray[T](site, extents)
	err := onGPU(dev, "cuda.Wrap", func(e *engine.Device, d *gpu.Device) error {
		v, err := a.Untyped().View()
		if err != nil {
			return err
		}
		release, err := d.Wrap(v.Buffer, uint64(address))
		if err != nil {
			return err
		}
		e.Memory().Lend(v.Buffer, plan.Memory{Device: uint64(address)}, release)
		return nil
	})
	if err != nil {
		return nil, site.Wrap(err)
	}
	return (*braid.Array[T])(a), nil
}

package cuda

import (
	"github.com/braid-gpu/braid"
	gpu "github.com/braid-gpu/braid/internal/backend/cuda"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// A Kernel is a __global__ function of a [Module].
type Kernel struct {
	name        string
	module      *plan.View
	entry       gpu.Entry
	sharedBytes int
}

// WithShared returns the same kernel with so many bytes of dynamic shared memory for each block.
func (k *Kernel) WithShared(bytes int) *Kernel {
	if k == nil {
		return nil
	}
	other := *k
	other.sharedBytes = bytes
	return &other
}

// Op returns the op that launches the kernel. It fails unless the arguments have
// the number and sizes of the kernel's parameters.
func (k *Kernel) Op(grid braid.Grid, args ...Arg) braid.Op {
	launch, err := k.launch(grid)
	if err != nil {
		return opOf(nil, err)
	}
	resolved, err := k.bind(args)
	if err == nil && min(launch.Grid[0], launch.Grid[1], launch.Grid[2]) == 0 {
		return braid.Op{}
	}
	return opOf(&plan.Foreign{Name: k.name, Args: resolved, Kernel: launch}, err)
}

func (k *Kernel) launch(grid braid.Grid) (*plan.ForeignKernel, error) {
	if k == nil || k.module == nil {
		return nil, errs.Invalid("the kernel is nil or did not come from a module")
	}
	blocks, threads, err := core.Grid(grid).Shape()
	switch size := threads[0] * threads[1] * threads[2]; {
	case err != nil:
		return nil, err
	case size > k.entry.MaxThreads:
		return nil, errs.Invalid("a block of kernel %s has at most %d threads, not %d", k.name, k.entry.MaxThreads, size)
	case k.sharedBytes < 0 || k.sharedBytes > k.entry.MaxSharedBytes:
		return nil, errs.Invalid("kernel %s can have 0 to %d bytes of dynamic shared memory, not %d", k.name, k.entry.MaxSharedBytes, k.sharedBytes)
	}
	l := &plan.ForeignKernel{Module: k.module, Function: uintptr(k.entry.Function), SharedBytes: k.sharedBytes}
	for axis := range threads {
		l.Grid[axis], l.Block[axis] = uint32(blocks.Hi[2-axis]), uint32(threads[axis])
	}
	return l, nil
}

const pointerBytes = 8

func (k *Kernel) bind(args []Arg) ([]plan.ForeignArg, error) {
	sizes := k.entry.ParamSizes
	if len(args) != len(sizes) {
		return nil, errs.Invalid("kernel %s takes %d arguments, of %v bytes, not %d", k.name, len(sizes), sizes, len(args))
	}
	resolved, err := resolveAll("kernel "+k.name, args)
	for i, a := range resolved {
		what, size := "a value", len(a.Value)
		if a.View != nil {
			what, size = "a pointer", pointerBytes
		}
		if size != sizes[i] {
			return nil, errs.Invalid("argument %d of kernel %s must have %d bytes, and is %s of %d", i+1, k.name, sizes[i], what, size)
		}
	}
	return resolved, err
}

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
	hasNoBlocks := min(launch.Grid[0], launch.Grid[1], launch.Grid[2]) == 0
	if err == nil && hasNoBlocks {
		return braid.Op{}
	}
	return opOf(&plan.Foreign{Name: k.name, Args: resolved, Kernel: launch}, err)
}

// launch checks a grid, and returns the launch over it without its arguments.
func (k *Kernel) launch(grid braid.Grid) (*plan.ForeignKernel, error) {
	if k == nil || k.module == nil {
		return nil, errs.Invalid("the kernel is nil or did not come from a module")
	}
	blocks, threads, err := core.Grid(grid).Shape()
	if err != nil {
		return nil, err
	}
	if size := threads[0] * threads[1] * threads[2]; size > k.entry.MaxThreads {
		return nil, errs.Invalid("a block of kernel %s has at most %d threads, not %d", k.name, k.entry.MaxThreads, size)
	}
	if k.sharedBytes < 0 || k.sharedBytes > k.entry.MaxSharedBytes {
		return nil, errs.Invalid("kernel %s can have 0 to %d bytes of dynamic shared memory, not %d", k.name, k.entry.MaxSharedBytes, k.sharedBytes)
	}
	launch := &plan.ForeignKernel{Module: k.module, Function: uintptr(k.entry.Function), SharedBytes: k.sharedBytes}
	for axis := range threads {
		launch.Grid[axis] = uint32(blocks.Hi[2-axis]) // a box has z first
		launch.Block[axis] = uint32(threads[axis])
	}
	return launch, nil
}

// bind resolves the arguments, and checks their number and sizes against the kernel's parameters.
func (k *Kernel) bind(args []Arg) ([]plan.ForeignArg, error) {
	sizes := k.entry.ParamSizes
	if len(args) != len(sizes) {
		return nil, errs.Invalid("kernel %s takes %d arguments, of %v bytes, not %d", k.name, len(sizes), sizes, len(args))
	}
	resolved, err := resolveAll("kernel "+k.name, args)
	if err != nil {
		return nil, err
	}
	for i, arg := range resolved {
		kind, size := describe(arg)
		if size != sizes[i] {
			return nil, errs.Invalid("argument %d of kernel %s must have %d bytes, and is %s of %d", i+1, k.name, sizes[i], kind, size)
		}
	}
	return resolved, nil
}

// describe returns what the kernel gets for an argument, and its size in bytes.
func describe(arg plan.ForeignArg) (kind string, size int) {
	const pointerBytes = 8
	if arg.View != nil {
		return "a pointer", pointerBytes
	}
	return "a value", len(arg.Value)
}

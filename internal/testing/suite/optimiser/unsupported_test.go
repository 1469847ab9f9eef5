package optimiser

// This file gives kernels to devices that lack something which Braid cannot work around.

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/internal/target"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func takeFromLastLane(t kernel.Thread, x []int) {
	x[t.Rank()] = kernel.Shuffle(t, x[t.Rank()], t.BlockSize().X-1)
}

//braid:kernel
func reverseInBlock(t kernel.Thread, x []int, tile *kernel.Shared[[4]int]) {
	tile.Data[t.Rank()] = x[t.Rank()]
	t.Barrier()
	x[t.Rank()] = tile.Data[3-t.Rank()]
}

//braid:kernel
func halveExactly(i kernel.Index, x []int) { x[i] = int(float64(x[i]) / 2) }

//braid:kernel
func sumFloats(i kernel.Index, x []int, total *kernel.Sum[float32]) { total.Add(float32(x[i])) }

func TestAKernelThatNeedsTooMuchIsUnsupported(t *testing.T) {
	block := braid.Blocks(1).Threads(4)
	for name, test := range map[string]struct {
		op           func(x *braid.Array[int]) braid.Op
		enough, less func(*target.Target)
		needs        string
	}{
		"takeFromLastLane": {
			op:     func(x *braid.Array[int]) braid.Op { return takeFromLastLaneOp(block, x) },
			enough: func(gpu *target.Target) { gpu.SharedBytes = 0 },
			less:   func(gpu *target.Target) { gpu.WarpSize = 8 },
			needs:  "warps of 32 threads",
		},
		"reverseInBlock": {
			op:     func(x *braid.Array[int]) braid.Op { return reverseInBlockOp(block, x) },
			enough: func(gpu *target.Target) { gpu.SharedBytes = 32 },
			less:   func(gpu *target.Target) { gpu.SharedBytes = 31 },
			needs:  "32 bytes of shared memory",
		},
		"halveExactly": {
			op:     func(x *braid.Array[int]) braid.Op { return halveExactlyOp(x.Range(), x) },
			enough: func(gpu *target.Target) { gpu.WarpSize = 1 },
			less:   func(gpu *target.Target) { gpu.Float64 = false },
			needs:  "float64",
		},
		"sumFloats": {
			op:     func(x *braid.Array[int]) braid.Op { return sumFloatsOp(x.Range(), x, braid.Temp[float32]()) },
			enough: func(gpu *target.Target) { gpu.SharedBytes = 0 },
			less:   func(gpu *target.Target) { gpu.Float64 = false },
			needs:  "float64",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dev := Limited(t, test.enough)
			OK(t, Run(t, dev, test.op(counting(t, dev, 4))))

			dev = Limited(t, test.less)
			x := counting(t, dev, 4)
			refused := func(err error) {
				t.Helper()
				Fails(t, err, errors.ErrUnsupported, "kernel "+name+" needs "+test.needs, "unsupported_test.go:")
				if _, typed := errors.AsType[*braid.UnsupportedError](err); !typed {
					t.Errorf("%v is no UnsupportedError", err)
				}
			}
			refused(Run(t, dev, test.op(x)))
			refused(Run(t, dev, braid.Repeat(9, test.op(x))))
			_, err := GraphOf(dev, test.op(x)).Instantiate()
			refused(err)
			f := flow.New(dev)
			f.Do(test.op(x))
			refused(f.Finish(Context(t)))

			OK(t, Run(t, dev, addOp(x.Range(), x, x)))
			Holds(t, dev, x, 0, 2, 4, 6)
		})
	}
}

func TestAReductionNeedsWholeWarps(t *testing.T) {
	dev := Limited(t, func(gpu *target.Target) { gpu.WarpSize = 8 })
	x := counting(t, dev, 4)
	Fails(t, Run(t, dev, sumFloatsOp(x.Range(), x, braid.Temp[float32]())), errors.ErrUnsupported, "warps of 32 threads")
}

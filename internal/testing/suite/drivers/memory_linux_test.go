package drivers

import (
	"runtime"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver/standin"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

const gib = 1 << 30

// withAndWithoutPools runs a test on GPUs of 10 GiB.
func withAndWithoutPools(t *testing.T, test func(*testing.T, *standin.Driver, *braid.Device)) {
	for name, pools := range map[string]int{"pools": 1, "no pools": 0} {
		t.Run(name, func(t *testing.T) {
			config := with(driver.HasMemoryPools, pools)
			config.Memory = 10 * gib
			d, dev := install(t, config)
			test(t, d, dev)
		})
	}
}

func TestMemoryIsKeptForNewArraysUntilItIsTrimmed(t *testing.T) {
	withAndWithoutPools(t, func(t *testing.T, _ *standin.Driver, dev *braid.Device) {
		reserved := func() int64 {
			stats, err := dev.MemoryStats()
			OK(t, err)
			return stats.Reserved
		}
		const n = 1 << 20
		for range 3 {
			x := Zeros[byte](t, dev, n)
			Holds(t, dev, x.View(braid.Span(0, 2)), 0, 0)
			OK(t, Run(t, dev, braid.Upload(x.View(braid.Span(0, 2)), []byte{1, 2})))
			OK(t, x.Close())
		}
		kept := reserved()
		OK(t, dev.Trim())
		if left := reserved(); kept-left != n {
			t.Errorf("%d bytes are kept, and %d after Trim; want one array's difference", kept, left)
		}
	})
}

func TestPlainBlocksOfManySizesDoNotPileUp(t *testing.T) {
	d, dev := install(t, with(driver.HasMemoryPools, 0))
	for n := range 2000 {
		OK(t, Zeros[[16]byte](t, dev, n+1).Close())
	}
	if kept := d.Handles()["allocation"]; kept > 300 {
		t.Errorf("%d blocks are kept", kept)
	}
}

func TestMakePinnedWorksEverywhere(t *testing.T) {
	onEach(t, func(t *testing.T, _ *standin.Driver, dev *braid.Device) {
		pinned, err := braid.MakePinned[int](dev, 3)
		OK(t, err)
		OK(t, Run(t, dev, braid.Download(pinned.Data, Array(t, dev, []int{1, 2, 3}))))
		OK(t, pinned.Close())
		Equal(t, pinned.Data, []int{1, 2, 3})
	})
}

func TestMemoryThatCanBeReclaimedIsTried(t *testing.T) {
	for name, attribute := range map[string]driver.Attribute{"integrated": driver.IsIntegrated, "GH200": driver.UsesHostPageTables} {
		t.Run(name, func(t *testing.T) {
			config := with(attribute, 1)
			config.Memory, config.Reclaimable = 10*gib, 8*gib
			_, dev := install(t, config)
			x := Zeros[byte](t, dev, 6*gib)
			_, err := braid.Make[byte](dev, 6*gib)
			Fails(t, err, braid.ErrOutOfMemory)
			OK(t, x.Close())
		})
	}
}

func TestTwoDevicesShareAGPUsMemory(t *testing.T) {
	withAndWithoutPools(t, func(t *testing.T, _ *standin.Driver, first *braid.Device) {
		second := open(t)
		for _, dev := range []*braid.Device{first, second, first} {
			OK(t, Zeros[byte](t, dev, 6*gib).Close())
		}
		// Small requests are not checked beforehand.
		small := Sequence(6*32, func(int) *braid.Array[byte] { return Zeros[byte](t, second, gib/32) })
		runtime.KeepAlive(small)
	})
}

func TestAKernelFindsRoomForItsLocalVariables(t *testing.T) {
	for name, run := range map[string]func(*testing.T, *braid.Device, braid.Op) error{
		"stream": func(t *testing.T, dev *braid.Device, op braid.Op) error { return Run(t, dev, op) },
		"graph": func(t *testing.T, dev *braid.Device, op braid.Op) error {
			return Launch(t, dev, Instantiate(t, GraphOf(dev, op)), 1)
		},
		"loop": func(t *testing.T, dev *braid.Device, op braid.Op) error { return Run(t, dev, braid.Repeat(3, op)) },
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutPools(t, func(t *testing.T, _ *standin.Driver, dev *braid.Device) {
				x, nearlyAll := Zeros[int](t, dev, 4), Zeros[byte](t, dev, 9*gib)
				Fails(t, Run(t, dev, histogramOp(x.Range(), x)), braid.ErrOutOfMemory)
				OK(t, nearlyAll.Close())
				OK(t, run(t, dev, histogramOp(x.Range(), x)))
			})
		})
	}
}

func TestAnyCallThatRunsShortIsMadeAgain(t *testing.T) {
	for _, call := range []string{"cuStreamCreateWithPriority", "cuEventCreate", "cuMemHostAlloc", "cuLibraryGetModule", "cuModuleGetFunction", "cuGraphLaunch"} {
		t.Run(call, func(t *testing.T) {
			d, dev := install(t, standin.Config{})
			x := Zeros[int](t, dev, 4)
			d.Fail(call, standin.OutOfMemory)
			OK(t, Run(t, dev, braid.Repeat(3, bumpOp(x.Range(), x))))
			if d.Calls("cuMemPoolTrimTo") == 0 {
				t.Error("the pool was not trimmed")
			}
		})
	}
}

// promptly fails the test if a call blocks.
func promptly(t *testing.T, what string, call func() error) {
	t.Helper()
	done := make(chan error, 1)
	go func() { done <- call() }()
	select {
	case err := <-done:
		OK(t, err)
	case <-Context(t).Done():
		t.Fatalf("%s waits for the GPU", what)
	}
}

func TestMakeDoesNotWaitForABusyGPU(t *testing.T) {
	withAndWithoutPools(t, func(t *testing.T, d *standin.Driver, dev *braid.Device) {
		vacate := d.Occupy()
		defer vacate()
		var x *braid.Array[int]
		promptly(t, "Make", func() (err error) {
			x, err = braid.Make[int](dev, 3)
			return err
		})
		vacate()
		Holds(t, dev, x, 0, 0, 0)
	})
}

// The stand-in fails the test if memory is used while another stream has yet to clear it.
func TestAllWorkWaitsForTheZerosOfNewArrays(t *testing.T) {
	d, dev := install(t, standin.Config{})
	fresh := func() braid.Op {
		x := Zeros[int](t, dev, 4)
		return bumpOp(x.Range(), x)
	}
	g := braid.NewGraph(dev)
	node := g.Add(fresh())
	e := Instantiate(t, g)
	for range 2 { // the second time, no queue or module is new
		OK(t, Run(t, dev, fresh()))
		OK(t, e.Set(node, fresh()))
		OK(t, Launch(t, dev, e, 1))
		f := flow.New(dev)
		f.Do(fresh())
		OK(t, f.Finish(Context(t)))
		Holds(t, dev, Zeros[int](t, dev, 2), 0, 0)
	}
	if launches := len(d.Launches()); launches != 6 {
		t.Errorf("there were %d launches, want 6", launches)
	}
}

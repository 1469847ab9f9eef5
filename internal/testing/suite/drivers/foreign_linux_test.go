package drivers

// These tests are of package cuda.

import (
	"context"
	"runtime"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/cuda"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver/standin"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestMemoryBelongsToOneArrayAtATime(t *testing.T) {
	d, dev := install(t, standin.Config{})
	other := open(t)
	p := cuda.Pointer(d.AllocateForeign(256))
	middle, err := cuda.Wrap[byte](dev, p+64, 64)
	OK(t, err)
	for name, c := range map[string]struct {
		dev           *braid.Device
		offset, bytes int
	}{
		"the same":          {dev, 64, 64},
		"its start":         {dev, 0, 65},
		"its end":           {dev, 112, 32},
		"within it":         {dev, 80, 1},
		"around it":         {dev, 0, 256},
		"on another device": {other, 64, 64},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := cuda.Wrap[byte](c.dev, p+cuda.Pointer(c.offset), c.bytes)
			Fails(t, err, braid.ErrInvalid, "already wrapped by the array made at foreign_linux_test.go")
		})
	}
	for _, neighbour := range []cuda.Pointer{p, p + 128} {
		_, err := cuda.Wrap[byte](dev, neighbour, 64)
		OK(t, err)
	}
	runtime.KeepAlive(middle)
}

func TestMemoryCanBeWrappedAgainOnceItsArrayIsGone(t *testing.T) {
	d, dev := install(t, standin.Config{})
	address := d.AllocateForeign(32)
	wrap := func(dev *braid.Device) (*braid.Array[int], error) {
		return cuda.Wrap[int](dev, cuda.Pointer(address), 4)
	}

	_, err := wrap(dev) // and dropped
	OK(t, err)
	x, err := wrap(dev)
	OK(t, err)

	s, proceed := dev.NewStream(), make(chan struct{})
	s.Do(braid.Host(func(context.Context) error { <-proceed; return nil }), bumpOp(x.Range(), x))
	OK(t, x.Close())
	_, err = wrap(dev)
	close(proceed)
	Fails(t, err, braid.ErrInvalid, "wait for its work")
	OK(t, s.Sync(Context(t)))

	other := open(t)
	y, err := wrap(other)
	OK(t, err)
	OK(t, other.Close())
	z, err := wrap(dev)
	OK(t, err)

	d.ReallocateForeign(address)
	_, err = wrap(dev)
	OK(t, err)
	runtime.KeepAlive([]*braid.Array[int]{x, y, z})
}

func TestBraidsOwnMemoryCannotBeWrapped(t *testing.T) {
	withAndWithoutPools(t, func(t *testing.T, _ *standin.Driver, dev *braid.Device) {
		x := Zeros[int](t, dev, 8)
		var p cuda.Pointer
		OK(t, Run(t, dev, cuda.Call("address", func(_ cuda.Stream, arrays []cuda.Pointer) error { p = arrays[0]; return nil }, cuda.Reads(x))))
		for _, dev := range []*braid.Device{dev, open(t)} {
			_, err := cuda.Wrap[int](dev, p+16, 2)
			Fails(t, err, braid.ErrInvalid, "Braid's own memory")
		}
		OK(t, x.Close())
	})
}

func foreignKernel(t *testing.T, dev *braid.Device, x *braid.Array[int]) braid.Op {
	module, err := cuda.Load(dev, []byte(".version 7.0\n.target sm_70\n.entry theirs(.param .u64 x) { ret; }"))
	OK(t, err)
	k, err := module.Kernel("theirs")
	OK(t, err)
	return k.Op(braid.Blocks(1), cuda.Writes(x))
}

func TestAForeignKernelIsGuardedOnlyAfterOneThatMayFault(t *testing.T) {
	d, dev := install(t, standin.Config{})
	x, y := Zeros[int](t, dev, 4), Zeros[int](t, dev, 4)
	g := braid.NewGraph(dev)
	first := g.Add(bumpOp(x.Range(), x))
	first.Then(foreignKernel(t, dev, x))
	e := Instantiate(t, g)
	OK(t, Launch(t, dev, e, 1))
	if count(d, is(standin.If)) != 0 {
		t.Error("there is a guard after a kernel whose checks are proved")
	}
	OK(t, e.Set(first, gatherOp(x.Range(), x, y, y)))
	OK(t, Launch(t, dev, e, 1))
	guarded := func(n *standin.Node) bool { return n.Type == standin.If && n.Bodies[0].Nodes[0].Kernel == "theirs" }
	if count(d, guarded) != 1 {
		t.Error("there is no guard after a kernel that may fault")
	}
}

func TestACallThatCopiesHostMemoryCanFollowAKernelThatMayFault(t *testing.T) {
	onEach(t, func(t *testing.T, d *standin.Driver, dev *braid.Device) {
		x, y := Zeros[int](t, dev, 4), Zeros[int](t, dev, 4)
		call := cuda.Call("copy", func(s cuda.Stream, _ []cuda.Pointer) error {
			d.CopyFromHost(uintptr(s))
			return nil
		}, cuda.Writes(x))
		OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, gatherOp(x.Range(), x, y, y), call, bumpOp(x.Range(), x))), 2))
		if launches := len(d.Launches()); launches != 4 {
			t.Errorf("there were %d launches, want 4", launches)
		}
	})
}

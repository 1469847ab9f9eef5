package waiting

import (
	"errors"
	"runtime"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// fail gives a flow work that faults, and returns once it has, without the error being reported.
func fail(t *testing.T, f *flow.Flow, op braid.Op) {
	f.Do(op)
	Eventually(t, "the flow to fail", f.Fence().Done)
}

func TestCloseReportsAFaultThatNoWaitDid(t *testing.T) {
	for name, lose := range map[string]func(*testing.T, *braid.Device){
		"nobody syncs": func(t *testing.T, dev *braid.Device) {
			s := dev.NewStream()
			s.Do(faulting(t, dev))
			Eventually(t, "the stream to end", s.Done)
		},
		"the stream is closed first": func(t *testing.T, dev *braid.Device) {
			s := dev.NewStream()
			host, _, open := blocked()
			s.Do(host, faulting(t, dev))
			OK(t, s.Close())
			open()
			Eventually(t, "the stream to end", s.Done)
		},
		"the flow is closed": func(t *testing.T, dev *braid.Device) {
			f := flow.New(dev)
			fail(t, f, faulting(t, dev))
			OK(t, f.Close())
			OK(t, dev.Sync(Context(t)))
		},
		"the flow is collected": func(t *testing.T, dev *braid.Device) {
			fail(t, flow.New(dev), faulting(t, dev))
			runtime.GC()
		},
	} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(t *testing.T, dev *braid.Device) {
				lose(t, dev)
				wantFault(t, dev.Close())
			})
		})
	}
}

func TestCloseDoesNotRepeatAnError(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		s, e := dev.NewStream(), dev.NewEvent()
		s.Do(faulting(t, dev), braid.Record(e))
		wantFault(t, e.Sync(Context(t)))

		f := flow.New(dev)
		x := flow.Make[int](f, 1)
		f.Do(pokeOp(x, 1))
		_, err := flow.Get(Context(t), f, x)
		wantFault(t, err)
		OK(t, f.Close())

		dev.NewStream().Do(faulting(t, dev))
		wantFault(t, dev.Sync(Context(t)))
		OK(t, dev.Close())
	})
}

func TestCloseReportsADroppedDownload(t *testing.T) {
	for _, inFlow := range []bool{false, true} {
		everywhere(t, func(t *testing.T, dev *braid.Device) {
			host, running, _ := blocked()
			download, line := braid.Download(make([]int, 1), Zeros[int](t, dev, 1)), Here()
			if inFlow {
				flow.New(dev).Do(host, download)
			} else {
				dev.NewStream().Do(host, download)
			}
			<-running
			Fails(t, dev.Close(), braid.ErrClosed, line, "nothing was waiting")
		})
	}
}

func TestCloseReportsWorkThatCameTooLate(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, s, f := Zeros[int](t, dev, 1), dev.NewStream(), flow.New(dev)
		OK(t, errors.Join(s.Close(), f.Finish(Context(t))))
		s.Do(braid.Fill(x, 1))
		f.Do(braid.Fill(x, 2))
		Fails(t, dev.Close(), braid.ErrClosed, "the stream is closed", "the flow has been finished")
	})
}

func TestAbandonedFlowsAreCollectedAndReportedOnce(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const flows = 1000
		op := faulting(t, dev)
		wantFault(t, Run(t, dev, op))
		before := heap()
		for range flows {
			f := flow.New(dev)
			f.Do(op)
			for fence := f.Fence(); !fence.Done(); {
				runtime.Gosched()
			}
		}
		Eventually(t, "the flows to be collected", func() bool { return heap() < before+flows*200 })

		err := dev.Sync(Context(t))
		wantFault(t, err)
		if len(err.Error()) > 2000 {
			t.Errorf("the error has %d bytes", len(err.Error()))
		}
		OK(t, dev.Sync(Context(t)))
	})
}

func TestSyncRepeatsTheErrorOfAStreamThatIsStillInUse(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		s := dev.NewStream()
		s.Do(faulting(t, dev))
		for range 3 {
			wantFault(t, dev.Sync(Context(t)))
		}
		wantFault(t, s.Sync(Context(t)))
		OK(t, dev.Sync(Context(t)))
	})
}

func heap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

package drivers

// These tests are of finding the driver, and of sharing a process with other libraries.

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/cuda"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver/standin"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestAutoIsTheCPUWhereThereIsNoDriver(t *testing.T) {
	for name, message := range map[string]string{
		"glibc": "libcuda.so.1: cannot open shared object file: No such file or directory",
		"musl":  "Error loading shared library libcuda.so.1: No such file or directory",
	} {
		t.Run(name, func(t *testing.T) {
			if _, dev := install(t, standin.Config{LoaderError: message}); dev.Info().ID != "cpu" {
				t.Errorf("Auto opens %v", dev)
			}
		})
	}
}

func TestABrokenDriverIsAnError(t *testing.T) {
	t.Setenv("BRAID_DEVICE", "")
	for name, message := range map[string]string{
		"glibc": "libdl.so.2: cannot open shared object file: No such file or directory",
		"musl":  "Error loading shared library libdl.so.2: No such file or directory (needed by /usr/lib/libcuda.so.1)",
	} {
		t.Run(name, func(t *testing.T) {
			standin.Install(t, standin.Config{LoaderError: message})
			if _, err := braid.Open(braid.Auto); err == nil || errors.Is(err, braid.ErrNoGPU) {
				t.Errorf("got error %v, want the loader's", err)
			}
		})
	}
}

func TestADriverThatIsTooOldNamesTheVersion(t *testing.T) {
	standin.Install(t, standin.Config{Version: 11080})
	_, err := braid.Open("cuda")
	Fails(t, err, errors.ErrUnsupported, "needs a driver for CUDA 12.0; found CUDA 11.8")
}

func TestPretendingTakesFeaturesAway(t *testing.T) {
	standin.Install(t, standin.Config{})
	t.Setenv("BRAID_CUDA_PRETEND", "12.7, no-pools,no-host-registration,mps,integrated")
	t.Setenv("BRAID_DEVICE", "")
	dev := open(t)
	f := Features(t, dev)
	if dev.Info().Driver.String() != "12.7" || !f.Conditionals || f.Switches || f.GridBarriers || f.Pools || f.HostRegistration || !f.ReclaimsMemory {
		t.Errorf("the driver is %v, with %+v", dev.Info().Driver, f)
	}
}

func TestPretendingRefusesAnUnknownWord(t *testing.T) {
	standin.Install(t, standin.Config{})
	t.Setenv("BRAID_CUDA_PRETEND", "nopools")
	_, err := braid.Open("cuda")
	Fails(t, err, braid.ErrInvalid, `"nopools"`, "no-pools")
}

func TestAnotherLibrarysContextIsPutBack(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	const theirs = 0x7000
	d := standin.Install(t, standin.Config{})
	d.SwapContext(theirs)
	check := func(after string) {
		t.Helper()
		if now := d.SwapContext(theirs); now != theirs {
			t.Errorf("after %s the thread has the context %#x", after, now)
		}
	}
	dev, err := braid.Open("cuda")
	OK(t, err)
	check("Open")
	x := Zeros[int](t, dev, 4)
	check("Make")
	OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, bumpOp(x.Range(), x))), 1))
	check("Instantiate")
	OK(t, cuda.Within(dev, func() error { return nil }))
	check("Within")
	OK(t, dev.Close())
	check("Close")
}

func TestAnIdleGPUHasNoGoroutines(t *testing.T) {
	_, dev := install(t, standin.Config{})
	x := Zeros[int](t, dev, 4)
	OK(t, Run(t, dev, bumpOp(x.Range(), x)))
	GoroutinesEnd(t)
}

func TestAMissingCompilerIsNamed(t *testing.T) {
	_, dev := install(t, standin.Config{NoCompiler: true})
	x := Zeros[int](t, dev, 4)
	Fails(t, Run(t, dev, bumpOp(x.Range(), x)), errors.ErrUnsupported, "libnvidia-ptxjitcompiler.so.1")
}

func TestTheWatchdogIsNamed(t *testing.T) {
	d, dev := install(t, standin.Config{})
	x, s := Zeros[int](t, dev, 4), dev.NewStream()
	s.Do(bumpOp(x.Range(), x))
	OK(t, s.Sync(Context(t)))
	d.Fail("cuStreamSynchronize", standin.LaunchTimeout)
	s.Do(bumpOp(x.Range(), x))
	err := s.Sync(Context(t))
	failure, ok := errors.AsType[*braid.DriverError](err)
	if !ok {
		t.Fatalf("got error %v, want a DriverError", err)
	}
	Fails(t, err, failure, "watchdog", "until the process ends")
}

func TestModulesThatAreTooNewAreUnsupported(t *testing.T) {
	_, dev := install(t, standin.Config{Version: 12040})
	_, err := cuda.Load(dev, []byte(".version 8.7\n.target sm_70\n.entry k() { ret; }"))
	Fails(t, err, errors.ErrUnsupported, "as new as its PTX version")
}

// The stand-in fails the test if a handle is left.
func TestAFailureAtAnyCallLeaksNothing(t *testing.T) {
	work := func(t *testing.T) error {
		dev, err := braid.Open("cuda")
		if err != nil {
			return err
		}
		x, err := braid.Make[int](dev, 4)
		if err == nil {
			err = Run(t, dev, bumpOp(x.Range(), x), braid.Repeat(3, bumpOp(x.Range(), x)), braid.Download(make([]int, 4), x))
		}
		return errors.Join(err, dev.Close())
	}
	t.Setenv("BRAID_CONDITIONALS", "")
	for _, call := range []string{
		"cuStreamCreateWithPriority", "cuEventCreate", "cuMemPoolCreate", "cuMemPoolSetAttribute", "cuMemAllocFromPoolAsync", "cuMemsetD8Async", "cuMemHostAlloc",
		"cuLibraryLoadData", "cuLibraryGetModule", "cuModuleGetFunction",
		"cuGraphCreate", "cuGraphAddKernelNode", "cuGraphAddNode", "cuGraphInstantiateWithFlags", "cuGraphLaunch",
	} {
		for successes, reached := 0, true; reached; successes++ {
			reached = false
			t.Run(call, func(t *testing.T) {
				d := standin.Install(t, standin.Config{})
				d.Fail(call, append(make([]standin.Result, successes), standin.InvalidValue)...)
				err := work(t)
				reached = d.Calls(call) > successes
				// A module that fails to load ahead of time is loaded again when it is needed.
				recovers := strings.HasPrefix(call, "cuLibrary") || strings.HasPrefix(call, "cuModule")
				if !reached && err != nil || reached && err == nil && !recovers {
					t.Errorf("call %d of %d fails, and the error is %v", successes+1, d.Calls(call), err)
				}
			})
		}
	}
}

func TestAFailedLoadKeepsNoModule(t *testing.T) {
	d, dev := install(t, standin.Config{})
	x := Zeros[int](t, dev, 4)
	for _, call := range []string{"cuLibraryGetModule", "cuModuleGetFunction"} {
		d.Fail(call, standin.NotFound)
		if err := Run(t, dev, bumpOp(x.Range(), x)); err == nil || d.Handles()["module"] != 0 {
			t.Errorf("when %s fails, the error is %v and the handles are %v", call, err, d.Handles())
		}
	}
	OK(t, Run(t, dev, bumpOp(x.Range(), x)))
}

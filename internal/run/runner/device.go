// Package runner runs tasks and plans on a back end's queues. Streams and flows decide what runs
// when, and both leave the running to this package, so it follows the same rules for both.
//
// A [Runner] carries out tasks in order on one goroutine and one queue. It waits for the device only
// where it must: before anything that the host can observe, and around loops. Host functions, events,
// cancellation and errors therefore never involve the driver. A runner returns few errors: they go
// to its gate, which stops every runner that shares it.
//
// An [Instance] is a plan made runnable. The parts that need no host are compiled, and the host
// goes through the rest step by step, which is called a walk. A walk that forks starts a goroutine,
// with a runner of its own, for each step that it leaves ready, and all of those have ended when its
// run returns. A host function gets a goroutine too, while its runner waits.
//
// A [Chain] launches a burst of kernels as one compiled graph.
//
// A runner, an instance and a chain each belong to one goroutine at a time. A walk's mutex
// guards the state of its current run, and is let go during each step. The device's mutex guards
// its spare queues, and no other lock is taken while it is held.
package runner

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/inspect/trace"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/plan/optimise"
	"github.com/braid-gpu/braid/internal/run/client"
	"github.com/braid-gpu/braid/internal/run/memory"
	"github.com/braid-gpu/braid/internal/target"
)

// Settings are the user's choices of how a device runs its work.
type Settings struct {
	Optimises  bool // plans go through the optimiser
	HostSteers bool // the host drives every branch and loop, even where the device could

	// ChecksFinite makes it a fault to store a NaN or an infinity. No plan is then
	// optimised, since a fused kernel would not store all that its parts do.
	ChecksFinite bool
}

// IsOptimising reports whether the optimiser is on.
func (s *Settings) IsOptimising() bool { return s.Optimises && !s.ChecksFinite }

// A Device is what the streams and flows of one back end share. Its exported fields never change.
type Device struct {
	Info    backend.Info
	Target  *target.Target
	Clients *client.Registry
	Memory  *memory.Manager

	settings *Settings
	backend  backend.Device
	compiler backend.Compiler // nil if the back end finishes each task as it is issued
	tracer   *trace.Tracer    // nil unless the device is traced
	kernels  optimise.Cache   // those that the optimiser has made

	supportsEveryKernel bool        // no launch needs checking against the target
	width               int         // how many runners of one walk or flow compute at once
	spinning            atomic.Bool // one of the runners is polling for longSpinTime

	mu          sync.Mutex
	spareQueues [][]backend.Queue // by priority
}

// NewDevice takes settings that may change until the device is first used, and a tracer that may be nil.
func NewDevice(b backend.Device, settings *Settings, tracer *trace.Tracer) *Device {
	d := &Device{
		Info:     b.Info(),
		Target:   b.Target(),
		Clients:  client.NewRegistry(),
		settings: settings,
		backend:  b,
		tracer:   tracer,
		width:    max(2, runtime.GOMAXPROCS(0)),
	}
	d.Memory = memory.NewManager(b, d.Info.Memory, d.Clients)
	d.supportsEveryKernel = plan.SupportsEveryKernel(&d.Target.Capabilities)
	d.spareQueues = make([][]backend.Queue, d.Info.MaxPriority+1)
	d.compiler, _ = b.(backend.Compiler)
	if tracer != nil {
		d.compiler = tracer.Compiler(d.compiler)
	}
	return d
}

// IsAsynchronous reports whether the back end works apart from the host, as a GPU does.
// Any other has finished a task by the time that it is issued.
func (d *Device) IsAsynchronous() bool { return d.compiler != nil }

// Width returns how many runners of one walk or flow should compute at once.
func (d *Device) Width() int { return d.width }

// Admit returns a task as the device will run it, or an UnsupportedError if it launches a kernel that the device cannot run.
func (d *Device) Admit(t plan.Task, site errs.Site) (plan.Task, error) {
	if d.settings.ChecksFinite {
		t = plan.CheckFinite(t)
	}
	if d.supportsEveryKernel {
		return t, nil
	}
	return t, plan.CheckSupport(t, &d.Target.Capabilities, site)
}

// ForgetKernels lets a closed device's kernels be collected. Nothing may be running.
func (d *Device) ForgetKernels() {
	d.kernels.Clear()
	clear(d.spareQueues) // queues remember kernels
}

// borrowQueue returns an idle queue, which the caller gives back with returnQueue.
func (d *Device) borrowQueue(priority int) (backend.Queue, error) {
	if q := d.takeSpareQueue(priority); q != nil {
		return q, nil
	}
	q, err := d.backend.NewQueue(priority)
	if err != nil {
		return nil, err
	}
	return d.tracer.Queue(q)
}

// takeSpareQueue returns nil if there is none.
func (d *Device) takeSpareQueue(priority int) backend.Queue {
	d.mu.Lock()
	defer d.mu.Unlock()
	spare := d.spareQueues[priority]
	if len(spare) == 0 {
		return nil
	}
	last := len(spare) - 1
	d.spareQueues[priority] = spare[:last]
	return spare[last]
}

// maxSpareQueues bounds the idle queues of each priority that a peak of work leaves behind.
const maxSpareQueues = 64

func (d *Device) returnQueue(priority int, q backend.Queue) {
	closer, canClose := q.(backend.ClosingQueue)
	d.mu.Lock()
	isSurplus := canClose && len(d.spareQueues[priority]) >= maxSpareQueues
	if !isSurplus {
		d.spareQueues[priority] = append(d.spareQueues[priority], q)
	}
	d.mu.Unlock()
	if isSurplus {
		closer.Close() // which may block, so the lock is not held
	}
}

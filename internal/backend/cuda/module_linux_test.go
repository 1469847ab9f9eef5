package cuda_test

// These tests are of the module cache. The stand-in fails a test in which a
// module is unloaded while a graph or an unfinished launch names it.

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cuda"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver/standin"
	"github.com/braid-gpu/braid/internal/plan"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// A rig is a back end on a stand-in, and an array for its kernels.
type rig struct {
	*testing.T
	driver *standin.Driver
	dev    *braid.Device
	x      *braid.Array[int]
}

func newRig(t *testing.T, config standin.Config) *rig {
	r := &rig{T: t, driver: standin.Install(t, config)}
	var err error
	r.dev, err = braid.Open("cuda")
	OK(t, err)
	t.Cleanup(func() { OK(t, r.dev.Close()) })
	r.x = Zeros[int](t, r.dev, 4)
	return r
}

func (r *rig) compile(g *plan.Graph) backend.CompiledGraph {
	compiled, err := BackendOf(r, r.dev).(backend.Compiler).Compile(g)
	OK(r, err)
	return compiled
}

func (r *rig) newChurn() *plan.Launch { return Distinct(r, churnOp(r.x.Range(), r.x)) }

// overflow issues more new kernels than the cache holds, and does not wait for them.
func (r *rig) overflow(q backend.Queue) {
	for range cuda.MaxIdleModules + 100 {
		OK(r, q.Issue(r.newChurn(), 0))
	}
}

func (r *rig) wantLoaded(kernel string, want bool) {
	r.Helper()
	if got := r.driver.Loaded("braid_" + kernel); got != want {
		r.Errorf("%s is loaded: %v", kernel, got)
	}
}

func TestNothingGrowsWithTheNumberOfKernels(t *testing.T) {
	r := newRig(t, standin.Config{})
	q := QueueOf(t, r.dev)
	r.overflow(q)
	r.overflow(q)
	const others = 20 // in the table of resources
	if modules, entries := r.driver.Handles()["module"], cuda.Remembered(q); modules > cuda.MaxIdleModules || entries > cuda.MaxIdleModules+others {
		t.Errorf("there are %d modules, and a map of %d entries", modules, entries)
	}
	OK(t, q.Wait())
}

func TestAKernelInUseStaysAndAnEvictedOneComesBack(t *testing.T) {
	r := newRig(t, standin.Config{})
	q := QueueOf(t, r.dev)
	once, often := Distinct(t, rareOp(r.x.Range(), r.x)), Distinct(t, gatherOp(r.x.Range(), r.x, r.x))
	OK(t, q.Issue(once, 0))
	const others = 2 * cuda.MaxIdleModules
	for range others {
		OK(t, errors.Join(q.Issue(often, 0), q.Issue(r.newChurn(), 0)))
	}
	r.wantLoaded("rare", false)
	OK(t, errors.Join(q.Issue(once, 0), q.Wait()))
	launches := r.driver.Launches()
	if loads, last := r.driver.Calls("cuLibraryLoadData"), launches[len(launches)-1].Kernel; loads != others+3 || last != "braid_rare" {
		t.Errorf("there were %d loads, want %d; the last launch is of %s", loads, others+3, last)
	}
}

func TestLaunchesThatTakeTurnsAreEachWorkedOutOnce(t *testing.T) {
	const rounds = 3
	r := newRig(t, standin.Config{})
	x := Zeros[int](t, r.dev, 100)
	for kinds, want := range map[int]int{
		2:                         2,
		cuda.ChoicesPerKernel:     cuda.ChoicesPerKernel,
		cuda.ChoicesPerKernel + 1: rounds * (cuda.ChoicesPerKernel + 1), // each is forgotten before its next turn
	} {
		whole := Distinct(t, churnOp(x.Range(), x))
		var launches []*plan.Launch
		for length := range kinds {
			part := *whole
			part.Range.Hi[0] = 1 + length
			launches = append(launches, &part)
		}
		choices, err := cuda.Choices(QueueOf(t, r.dev), slices.Repeat(launches, rounds))
		OK(t, err)
		if choices != want {
			t.Errorf("%d kinds of launch take %d choices, want %d", kinds, choices, want)
		}
	}
}

func TestACompiledGraphKeepsItsModules(t *testing.T) {
	r := newRig(t, standin.Config{})
	q := QueueOf(t, r.dev)
	compiled := r.compile(plan.GraphOf(Distinct(t, rareOp(r.x.Range(), r.x))))
	for range 2 * cuda.MaxIdleModules { // as a stream's chain is updated, while it is busy
		if !compiled.Update(plan.GraphOf(r.newChurn())) {
			t.Fatal("the compiled graph cannot be updated")
		}
		OK(t, compiled.Launch(q))
	}
	if modules := r.driver.Handles()["module"]; modules > cuda.MaxIdleModules+2 {
		t.Errorf("the compiled graph keeps what it once ran: there are %d modules", modules)
	}
	r.overflow(q)
	OK(t, errors.Join(compiled.Launch(q), q.Wait()))
	r.wantLoaded("rare", true)
	compiled.Close()
	r.overflow(q)
	r.wantLoaded("rare", false)
	OK(t, q.Wait())
}

func TestAnUnreadFaultKeepsItsModule(t *testing.T) {
	r := newRig(t, standin.Config{})
	faulty, busy := QueueOf(t, r.dev), QueueOf(t, r.dev)
	launch := Distinct(t, gatherOp(r.x.Range(), r.x, r.x))
	OK(t, faulty.Issue(launch, 0))
	cuda.ReportFault(faulty, launch)
	r.overflow(busy)
	if fault, ok := errors.AsType[*braid.Fault](faulty.Wait()); !ok || fault.Kernel != "gather" {
		t.Errorf("the fault is %v", fault)
	}
	OK(t, busy.Wait())
}

func TestUnreadLinesKeepTheirModule(t *testing.T) {
	for name, start := range map[string]func(*rig, backend.Queue, *plan.Launch) error{
		"launched":   func(_ *rig, q backend.Queue, l *plan.Launch) error { return q.Issue(l, 0) },
		"on a track": func(_ *rig, q backend.Queue, l *plan.Launch) error { return q.(backend.Tracks).IssueOn(1, l, 0) },
		"in a compiled graph": func(r *rig, q backend.Queue, l *plan.Launch) error {
			compiled := r.compile(plan.GraphOf(l))
			defer compiled.Close()
			defer Eventually(r, "the launch to end", q.Idle)
			return compiled.Launch(q)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, standin.Config{})
			q := QueueOf(t, r.dev)
			OK(t, start(r, q, Distinct(t, chatterOp(r.x.View(braid.Span(0, 1))))))
			r.overflow(q)
			r.wantLoaded("chatter", true)
			OK(t, errors.Join(q.(backend.Tracks).Join(), q.Wait()))
			r.overflow(q)
			r.wantLoaded("chatter", false)
			OK(t, q.Wait())
		})
	}
}

func TestQueuesEvictEachOthersKernelsSafely(t *testing.T) {
	r := newRig(t, standin.Config{})
	kernels := Sequence(cuda.MaxIdleModules+64, func(int) *plan.Launch { return r.newChurn() })
	var workers sync.WaitGroup
	for worker := range 4 {
		q := QueueOf(t, r.dev)
		workers.Go(func() {
			for i := range kernels {
				if err := q.Issue(kernels[(i+worker*150)%len(kernels)], 0); err != nil {
					t.Error(err)
				}
			}
			if err := q.Wait(); err != nil {
				t.Error(err)
			}
		})
	}
	workers.Wait()
	if launches := len(r.driver.Launches()); launches != 4*len(kernels) {
		t.Errorf("there were %d launches, want %d", launches, 4*len(kernels))
	}
}

func TestKernelsAreAssembledSideBySideWhileTheGPUIsBusy(t *testing.T) {
	r := newRig(t, standin.Config{})
	queues := Sequence(3, func(int) backend.Queue { return QueueOf(t, r.dev) })
	var workers sync.WaitGroup
	defer workers.Wait()
	defer r.driver.Occupy()()
	for _, q := range queues {
		launch := r.newChurn()
		workers.Go(func() {
			if err := errors.Join(q.Issue(launch, 0), q.Wait()); err != nil {
				t.Error(err)
			}
		})
	}
	Eventually(t, "three kernels to be assembled", func() bool { return r.driver.Calls("cuLibraryLoadData") == 3 })
}

func TestAClosedQueueGivesUpAllThatItHas(t *testing.T) {
	r := newRig(t, standin.Config{})
	use := func() map[string]int {
		q := QueueOf(t, r.dev)
		tracks := q.(backend.Tracks)
		OK(t, errors.Join(tracks.IssueOn(2, Distinct(t, chatterOp(r.x.View(braid.Span(0, 1)))), 0), tracks.Mark(2, 5), tracks.Join(), q.Wait()))
		q.(interface{ Close() }).Close()
		OK(t, r.dev.Trim())
		return r.driver.Handles()
	}
	handles := use()
	if handles["stream"] != 1 || handles["event"] != 1 || handles["allocation"] != 1 {
		t.Errorf("the handles are %v, want only the device's own stream and event, and the array", handles)
	}
}

func TestTheKernelsOfTheFirstLoopAreAssembledSideBySide(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	r := newRig(t, standin.Config{})
	body := &plan.Graph{Nodes: []plan.Node{{Task: r.newChurn()}, {Task: r.newChurn()}}}
	Holds(t, r.dev, r.x, 0, 0, 0, 0) // so that nothing waits for the zeros
	var compiling sync.WaitGroup
	defer compiling.Wait()
	defer r.driver.Occupy()()
	compiling.Go(func() { r.compile(plan.GraphOf(&plan.Loop{Count: 2, Body: body})).Close() })
	Eventually(t, "both kernels and the control kernels", func() bool { return r.driver.Calls("cuLibraryLoadData") == 3 })
}

func TestTheAssemblersMemoryIsGivenBack(t *testing.T) {
	r := newRig(t, standin.Config{})
	q := QueueOf(t, r.dev)
	launch := r.newChurn()
	before := r.driver.Calls("malloc_trim")
	for range 3 { // of which only the first assembles it
		OK(t, errors.Join(q.Issue(launch, 0), q.Wait()))
	}
	if trims := r.driver.Calls("malloc_trim") - before; trims != 1 {
		t.Errorf("the C allocator was trimmed %d times for one new kernel", trims)
	}
}

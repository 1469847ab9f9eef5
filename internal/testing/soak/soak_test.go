package soak

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

var (
	duration = flag.Duration("soak", 0, "how long to soak each device; 0 is a short run of fixed rounds")
	seed     = flag.Uint64("seed", 1, "the seed of the rounds")
)

const (
	goroutines  = 32
	shortRounds = 40 // of each goroutine
	patience    = time.Minute
)

// A scenario is one kind of round. It returns an error for any outcome but the right one.
type scenario struct {
	name   string
	weight int
	play   func(*round) error
}

var scenarios = []scenario{
	{"stream", 12, (*round).stream},
	{"shared executable", 8, (*round).sharedExec},
	{"graph", 8, (*round).graph},
	{"capture", 8, (*round).capture},
	{"flow", 12, (*round).flow},
	{"fault", 12, (*round).fault},
	{"cancel", 10, (*round).cancel},
	{"failed allocation", 6, (*round).failedAllocation},
	{"close beside launches", 6, (*round).closeBesideLaunches},
	{"close a flow beside Do", 4, (*round).closeFlowBesideDo},
	{"abandon", 3, (*round).abandon},
	{"pin and trim", 1, (*round).pinAndTrim},
	{"close a device", 1, (*round).closeDevice},
}

func TestSoak(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		running, handles := runtime.NumGoroutine(), driver.Handles()
		shared := newCommons(t, dev)
		crowd(t, shared)
		if t.Failed() {
			return
		}
		Holds(t, dev, shared.count, int(shared.launches.Load()))
		OK(t, shared.close())

		returns(t, "live bytes", func() (now, want int) {
			stats, err := dev.MemoryStats()
			OK(t, err)
			return int(stats.Live), 0
		})
		returns(t, "goroutines", func() (now, want int) { return runtime.NumGoroutine(), running })
		for _, kind := range []string{"graph", "executable", "pinned range"} {
			returns(t, kind+" handles", func() (now, want int) {
				OK(t, dev.Trim())
				return driver.Handles()[kind], handles[kind]
			})
		}
		// An open device keeps its modules and its idle streams, each with a little memory.
		kept := driver.Handles()
		if n := kept["allocation"] - handles["allocation"]; n > 2*kept["stream"] {
			t.Errorf("%d allocations are more than the idle streams explain: %v", n, kept)
		}
		if IsGPU(dev) {
			t.Logf("handles before: %v; when idle: %v", handles, kept)
			for _, kind := range []string{"context", "stream"} { // that opening it made
				handles[kind]--
			}
			if Features(t, dev).Pools {
				handles["pool"]--
			}
		}
		OK(t, dev.Close())
		if left := driver.Handles(); !maps.Equal(left, handles) {
			t.Errorf("a closed device leaves the handles %v, want %v", left, handles)
		}
	})
}

// returns waits for a count to fall back to where it began.
func returns(t *testing.T, what string, count func() (now, want int)) {
	t.Helper()
	now, want := count()
	for deadline := time.Now().Add(10 * time.Second); now > want && time.Now().Before(deadline); now, want = count() {
		runtime.GC()
		time.Sleep(10 * time.Millisecond)
	}
	if now > want {
		t.Errorf("%d %s are left, want %d", now, what, want)
	}
}

// crowd plays rounds on many goroutines, until one fails or the time is up.
func crowd(t *testing.T, shared *commons) {
	var deck []int
	for i, s := range scenarios {
		for range s.weight {
			deck = append(deck, i)
		}
	}
	var (
		all    sync.WaitGroup
		played = make([]atomic.Int64, len(scenarios))
		end    = time.Now().Add(*duration)
	)
	for g := range uint64(goroutines) {
		all.Go(func() {
			for n := uint64(0); !t.Failed() && (n < shortRounds || time.Now().Before(end)); n++ {
				random := rand.New(rand.NewPCG(*seed, g<<32|n))
				i := deck[random.IntN(len(deck))]
				name := fmt.Sprintf("round %d of goroutine %d with seed %d (%s)", n, g, *seed, scenarios[i].name)
				if err := watch(name, &round{commons: shared, Rand: random, ctx: t.Context()}, scenarios[i].play); err != nil {
					t.Errorf("%s: %+v", name, err)
				}
				played[i].Add(1)
			}
		})
	}
	all.Wait()
	for i, s := range scenarios {
		t.Logf("%8d %s", played[i].Load(), s.name)
	}
}

// watch plays a round, and ends the process with every goroutine's stack if that hangs.
// Nothing less would do, since closing the device would hang too.
func watch(name string, r *round, play func(*round) error) error {
	hang := time.AfterFunc(patience, func() {
		debug.SetTraceback("all")
		panic(fmt.Sprintf("%s has taken %v", name, patience))
	})
	defer hang.Stop()
	return r.finish(play(r))
}

package cpu

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	"github.com/braid-gpu/braid/internal/target"
)

// deviceWith returns a device that takes the machine to have so many cores.
func deviceWith(cores int) *Device {
	d := &Device{info: backend.Info{Processors: cores}, target: target.CPU(target.Properties{Cores: cores}, capabilities)}
	d.pool = newPool(cores, &d.target.Workers)
	return d
}

func openQueue(d *Device) *queue {
	q := newQueue(d)
	q.SetGate(backend.NewGate())
	return q
}

// A funcJob calls itself with the number of each piece.
type funcJob func(number int)

func (f funcJob) runPiece(_ *paddedChunk, number int) { f(number) }

// await polls a condition. Its limit is there only to end a test that would hang.
func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for !holds() {
		if time.Now().After(deadline) {
			t.Errorf("gave up waiting until %s", what)
			return
		}
		time.Sleep(50 * time.Microsecond)
	}
}

// meet runs a job whose pieces end only once all have started, so that each needs its own goroutine.
func meet(t *testing.T, q *queue, goroutines int) {
	var started atomic.Int32
	q.runJob(funcJob(func(int) {
		started.Add(1)
		await(t, "every goroutine has come", func() bool { return int(started.Load()) == goroutines })
	}), goroutines, goroutines)
}

func hasNoWorkers() bool {
	stacks := make([]byte, 1<<20)
	stacks = stacks[:runtime.Stack(stacks, true)]
	return !strings.Contains(string(stacks), "(*worker).start")
}

// The counts are plain, so the race detector also checks that a job is ordered with its queue.
func TestEachPieceRunsOnceWhileQueuesShareTheCores(t *testing.T) {
	for _, cores := range []int{1, 2, 3, 16} {
		for _, queues := range []int{1, 2, 20} {
			d := deviceWith(cores)
			var group sync.WaitGroup
			for range queues {
				group.Go(func() { countPieces(t, openQueue(d), 2000/queues) })
			}
			group.Wait()
		}
	}
}

func countPieces(t *testing.T, q *queue, jobs int) {
	for i := range jobs {
		counts := make([]int, i*7%101)
		goroutines := 1 + i%19
		var running atomic.Int32
		q.runJob(funcJob(func(number int) {
			if now := int(running.Add(1)); now > goroutines {
				t.Errorf("%d goroutines are at a job for %d", now, goroutines)
			}
			counts[number]++
			if number%16 == 0 {
				runtime.Gosched()
			}
			running.Add(-1)
		}), len(counts), goroutines)
		for number, count := range counts {
			if count != 1 {
				t.Errorf("piece %d of %d ran %d times", number, len(counts), count)
				return
			}
		}
	}
}

// The pauses lie around the time at which workers end, and may miss a job.
func TestEveryWorkerComesAfterAnyPause(t *testing.T) {
	d := deviceWith(4)
	q := openQueue(d)
	for i := range 100 {
		meet(t, q, 4)
		pause := d.target.Workers.SpinTime * time.Duration(i) / 50
		for began := time.Now(); time.Since(began) < pause; {
			runtime.Gosched()
		}
	}
}

func TestWorkersJoinAJobOnceAnotherLetsThemGo(t *testing.T) {
	const cores = 4
	d := deviceWith(cores)
	var occupied atomic.Int32
	release := make(chan struct{})
	var group sync.WaitGroup
	group.Go(func() {
		openQueue(d).runJob(funcJob(func(int) {
			occupied.Add(1)
			<-release
		}), cores, cores)
	})
	await(t, "the first job has every core", func() bool { return occupied.Load() == cores })

	// A queue needs no worker, so this job ends while they are all held up.
	second := openQueue(d)
	second.runJob(funcJob(func(int) {}), 100, cores)

	group.Go(func() { meet(t, second, cores) })
	await(t, "both jobs are posted", func() bool {
		_, spareCores := d.pool.demand()
		return spareCores == cores-2
	})
	close(release)
	group.Wait()
}

func TestTheShareOfAGoroutineThatIsHeldUpIsStolen(t *testing.T) {
	const pieces = 64
	for _, slow := range []int{0, pieces / 2} {
		var ended atomic.Int32
		openQueue(deviceWith(2)).runJob(funcJob(func(number int) {
			if number == slow {
				await(t, "the other pieces have run", func() bool { return ended.Load() == pieces-1 })
			}
			ended.Add(1)
		}), pieces, 2)
	}
}

func TestAGoroutineTakesItsOwnPiecesInOrderAndThenSteals(t *testing.T) {
	var order []int
	post := openQueue(deviceWith(3)).posting
	post.job = funcJob(func(number int) { order = append(order, number) })
	post.shares.divide(14)
	own, _ := post.shares.claim(1)
	post.work(own)
	if got, want := fmt.Sprint(order), "[5 6 7 8 9 12 13 11 10 2 3 4 1 0]"; got != want {
		t.Errorf("the order is %s, want %s", got, want)
	}
}

func TestEachGoroutineStopsAtItsNextPieceOnceTheGateShuts(t *testing.T) {
	for _, cores := range []int{1, 4} {
		q := openQueue(deviceWith(cores))
		var started atomic.Int32
		q.runJob(funcJob(func(int) {
			started.Add(1)
			q.gate.Shut(context.Canceled)
		}), 1000, cores)
		if int(started.Load()) > cores || !errors.Is(q.gate.Err(), context.Canceled) {
			t.Errorf("%d pieces started on %d cores", started.Load(), cores)
		}
	}
}

func TestAnIdleDeviceHasNoGoroutinesAndCanBeCollected(t *testing.T) {
	d := deviceWith(8)
	meet(t, openQueue(d), 8)
	await(t, "the workers have ended", hasNoWorkers)

	pool := weak.Make(d.pool)
	await(t, "the pool is collected", func() bool {
		runtime.GC()
		return pool.Value() == nil
	})
}

// A bubble ends only when its goroutines have, and its clock moves only while all of them sleep.
func TestSpinningEndsWhereTheClockStandsStill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { meet(t, openQueue(deviceWith(4)), 4) })
}

// AllocsPerRun leaves Go one thread, so this also runs a pool that has more cores than it can use.
func TestIssuingAllocatesNothing(t *testing.T) {
	if simt.DetectsRaces {
		t.Skip("the race detector has launches run in another way")
	}
	q := openQueue(deviceWith(4))
	l := newSweeps(t, 256)[0]
	allocations := testing.AllocsPerRun(500, func() {
		if err := q.Issue(l, 0); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 0 {
		t.Errorf("a launch allocates %v times", allocations)
	}
}

// The queue never spins here, and the pieces differ a little in length. So a worker often
// leaves just as the queue falls asleep, or enters just as it takes its posting down.
func TestAQueueThatSleepsAtOnceNeverMissesAWorker(t *testing.T) {
	d := deviceWith(2)
	d.target.Workers.MaxSpinTime = 0
	q := openQueue(d)
	var steps atomic.Int64
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		for i := range 100_000 {
			var ran [2]bool
			q.runJob(funcJob(func(number int) {
				for range i % 16 * number {
					steps.Add(1)
				}
				ran[number] = true
			}), 2, 2)
			if !ran[0] || !ran[1] {
				t.Errorf("job %d returned before its pieces had ended: %v", i, ran)
				return
			}
		}
	}()
	select {
	case <-finished:
	case <-time.After(time.Minute):
		t.Fatal("the queue was not woken")
	}
}

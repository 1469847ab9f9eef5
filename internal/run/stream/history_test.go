package stream

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/braid-gpu/braid/internal/run/client"
)

// A meeting keeps two goroutines in step, more closely than a channel would.
type meeting struct{ arrivals atomic.Int64 }

// join returns once both goroutines have called it equally often.
func (m *meeting) join() {
	both := (m.arrivals.Add(1) + 1) / 2 * 2
	for looks := 1; m.arrivals.Load() < both; looks++ {
		if looks%1024 == 0 {
			runtime.Gosched()
		}
	}
}

func TestAWatchThatBeginsAsItsItemEndsIsNotLeftWaiting(t *testing.T) {
	const items = 20_000
	s := new(Stream)
	open := client.NewRegistry().Gates().New("stream")
	for position := range items {
		s.history.push(&item{position: position})
	}

	var both meeting
	var worker sync.WaitGroup
	worker.Go(func() {
		var steps atomic.Int64
		for position := range items {
			both.join()
			for range position % 8 { // so that either side is sometimes first
				steps.Add(1)
			}
			s.noteEndedBefore(position+1, open)
			both.join()
		}
	})
	missed := 0
	for position := range items {
		both.join()
		watcher := s.Watch(position)
		both.join()
		if watcher != nil && !watcher.HasEnded() {
			missed++
		}
		s.noteEndedBefore(position+1, open) // so that the next item starts with s.watched false
	}
	worker.Wait()
	if missed > 0 {
		t.Errorf("%d of %d watchers were not told that their item had ended", missed, items)
	}
}

package trace

import (
	"testing"
	"time"

	"github.com/braid-gpu/braid/internal/backend"
)

func TestTheOffsetMovesOnlyToKeepCauseBeforeEffect(t *testing.T) {
	stamps := []backend.Stamp{{Time: 1020}, {Time: 1000}}
	for _, c := range []struct {
		name                string
		after, before, want time.Duration
	}{
		{"in step", 50, 200, -900},
		{"the device is slow", 130, 200, -870},
		{"the device is fast", 50, 110, -910},
	} {
		clock := clock{offset: -900}
		if got := clock.fit(stamps, c.after, c.before); got != c.want {
			t.Errorf("%s: the offset is %d, want %d", c.name, got, c.want)
		}
	}
}

// A sharedQueue is on a GPU that other processes use, so each reading of its clock waits for a turn.
type sharedQueue struct {
	backend.Queue
	host  time.Duration // the host's time
	ahead time.Duration // how far the device's clock is ahead of it
}

func (q *sharedQueue) now() time.Duration { return q.host }

func (q *sharedQueue) Clock() (time.Duration, error) {
	q.host += 2 * time.Millisecond // until its turn
	device := q.host + q.ahead
	q.host += 5 * time.Microsecond // until the host has the answer
	return device, nil
}

func TestStreamsShareOneOffsetOnABusyGPU(t *testing.T) {
	q := &sharedQueue{ahead: time.Hour}
	var c clock
	if err := c.align(q, q.now); err != nil {
		t.Fatal(err)
	}

	// Two kernels run at the same moment, though the second was issued later.
	ran := q.host + time.Millisecond
	stamps := []backend.Stamp{{Time: ran + q.ahead}}
	seen := ran + 50*time.Microsecond
	first := c.fit(stamps, ran-60*time.Microsecond, seen)
	second := c.fit(stamps, ran-20*time.Microsecond, seen)
	if first != second {
		t.Errorf("the second kernel is shown %v after the first, want the same time", second-first)
	}
}

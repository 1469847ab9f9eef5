package trace

import (
	"math"
	"sync"
	"time"

	"github.com/braid-gpu/braid/internal/backend"
)

// A clock turns a device's time into the trace's. All the device's queues share
// one offset, so that the order among them is kept.
type clock struct {
	mu      sync.Mutex
	aligned bool          // the offset has been measured
	offset  time.Duration // what to add to a time of the device
}

// align sets the offset, once, by the reading of the device's time that reached the host soonest.
//
// Only a reading's way back counts. Its way out takes milliseconds on a GPU that other
// processes use, and an offset that is so far off would jump when stamps correct it:
// two kernels that ran together would be shown one after the other.
func (c *clock) align(q backend.Queue, now func() time.Duration) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.aligned {
		return nil
	}
	c.offset = math.MaxInt64
	for range 8 {
		device, err := q.Clock()
		if err != nil {
			return err
		}
		c.offset = min(c.offset, now()-device)
	}
	c.aligned = true
	return nil
}

// fit returns the offset for stamps that were made between two times of the host.
// The clocks drift, so it first moves the offset as far as that requires.
func (c *clock) fit(stamps []backend.Stamp, after, before time.Duration) time.Duration {
	first, last := stamps[0].Time, stamps[0].Time
	for _, s := range stamps {
		first = min(first, s.Time)
		last = max(last, s.Time)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.offset = max(c.offset, after-first) // no stamp is before its work was issued
	c.offset = min(c.offset, before-last) // and none is after it was read
	return c.offset
}

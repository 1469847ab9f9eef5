package waiting

import (
	"runtime/debug"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// Finish closes all of a flow's arrays, and an array gets memory only when it is first
// used. So this test waits for each op, and looks at the peak before it calls Finish.
func TestAFlowReleasesDroppedArraysBeforeItIsFinished(t *testing.T) {
	const bytes, mostHeld = 32 << 20, 8
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // as on a GPU, whose memory does not move Go to collect
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		f := flow.New(dev)
		for range *dropped {
			x := flow.Make[byte](f, bytes)
			f.Do(braid.Fill(x.View(braid.Span(0, 1)), 1))
			OK(t, f.Fence().Sync(Context(t)))
		}
		stats, err := dev.MemoryStats()
		OK(t, err)
		if stats.Peak > mostHeld*bytes {
			t.Errorf("the peak was %d MiB", stats.Peak>>20)
		}
		OK(t, f.Finish(Context(t)))
	})
}

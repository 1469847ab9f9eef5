package waiting

import (
	"flag"
	"runtime/debug"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

var dropped = flag.Int("dropped", 12, "how many arrays of 32 MiB to make and drop")

func TestDroppedArraysAreReleasedAsOthersAreMade(t *testing.T) {
	const bytes, mostHeld = 32 << 20, 8
	arrays := *dropped
	touch := func(a *braid.Array[byte]) braid.Op { return braid.Fill(a.View(braid.Span(0, 1)), 1) }
	for name, churn := range map[string]func(*testing.T, *braid.Device){
		"Make": func(t *testing.T, dev *braid.Device) {
			for range arrays {
				Zeros[byte](t, dev, bytes)
			}
		},
		"MakeOn": func(t *testing.T, dev *braid.Device) {
			s := dev.NewStream()
			for range arrays {
				s.Do(touch(braid.MakeOn[byte](s, bytes)))
			}
			OK(t, s.Sync(Context(t)))
		},
		"flow.Make": func(t *testing.T, dev *braid.Device) {
			f := flow.New(dev)
			for range arrays {
				f.Do(touch(flow.Make[byte](f, bytes)))
			}
			OK(t, f.Finish(Context(t)))
		},
		"flow.Bind": func(t *testing.T, dev *braid.Device) {
			f, data := flow.New(dev), make([]byte, bytes)
			first := flow.Make[byte](f, 1)
			for range arrays {
				f.Do(braid.Copy(first, flow.Bind(f, data).View(braid.Span(0, 1))))
				OK(t, f.Fence().Sync(Context(t))) // or else all the uploads could run ahead
			}
			OK(t, f.Finish(Context(t)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			defer debug.SetGCPercent(debug.SetGCPercent(-1)) // as on a GPU, whose memory does not move Go to collect
			Ordering(t, func(t *testing.T, dev *braid.Device) {
				churn(t, dev)
				stats, err := dev.MemoryStats()
				OK(t, err)
				if stats.Peak > mostHeld*bytes {
					t.Errorf("the peak was %d MiB", stats.Peak>>20)
				}
			})
		})
	}
}

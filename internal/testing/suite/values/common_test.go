package values

import (
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// ways has each way to run some ops once, in order.
var ways = map[string]func(*testing.T, *braid.Device, ...braid.Op) error{
	"stream": func(t *testing.T, dev *braid.Device, ops ...braid.Op) error { return Run(t, dev, ops...) },
	"graph": func(t *testing.T, dev *braid.Device, ops ...braid.Op) error {
		return Launch(t, dev, Instantiate(t, GraphOf(dev, ops...)), 1)
	},
	"capture": func(t *testing.T, dev *braid.Device, ops ...braid.Op) error {
		g, s := braid.NewGraph(dev), dev.NewStream()
		OK(t, s.BeginCapture(g, braid.Relaxed))
		s.Do(ops...)
		_, err := s.EndCapture()
		OK(t, err)
		return Launch(t, dev, Instantiate(t, g), 1)
	},
	"flow": func(t *testing.T, dev *braid.Device, ops ...braid.Op) error {
		f := flow.New(dev)
		for _, op := range ops {
			f.Do(op)
		}
		return f.Finish(Context(t))
	},
}

// eachWay runs a test on each device, in each of the ways.
func eachWay(t *testing.T, test func(t *testing.T, dev *braid.Device, run func(...braid.Op))) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for name, way := range ways {
			t.Run(name, func(t *testing.T) {
				test(t, dev, func(ops ...braid.Op) { OK(t, way(t, dev, ops...)) })
			})
		}
	})
}

// indices returns 0, 1, 2 and so on.
func indices(n int) []int { return Sequence(n, func(i int) int { return i }) }

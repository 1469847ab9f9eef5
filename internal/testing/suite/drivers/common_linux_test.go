package drivers

import (
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver/standin"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// install puts a stand-in in the driver's place, and opens its GPU.
func install(t *testing.T, config standin.Config) (*standin.Driver, *braid.Device) {
	t.Setenv("BRAID_CONDITIONALS", "")
	t.Setenv("BRAID_DEVICE", "")
	d := standin.Install(t, config)
	return d, open(t)
}

// open opens the GPU until the test ends.
func open(t *testing.T) *braid.Device {
	t.Helper()
	dev, err := braid.Open(braid.Auto)
	OK(t, err)
	t.Cleanup(func() { OK(t, dev.Close()) })
	return dev
}

func with(a driver.Attribute, value int) standin.Config {
	return standin.Config{Attributes: standin.Attributes{a: value}}
}

// machines has a driver of each version that differs from the one before, and a GPU without each feature.
var machines = map[string]standin.Config{
	"12.0":                 {Version: 12000},
	"12.2":                 {Version: 12020},
	"12.3":                 {Version: 12030},
	"12.5":                 {Version: 12050},
	"12.6":                 {Version: 12060},
	"12.8":                 {Version: 12080},
	"13.0":                 {},
	"mps":                  with(driver.UsesMPS, 1),
	"no cooperative":       with(driver.HasCooperativeLaunch, 0),
	"no pools":             with(driver.HasMemoryPools, 0),
	"no host registration": with(driver.HasHostRegistration, 0),
}

// onEach runs a test on each of the machines.
func onEach(t *testing.T, test func(*testing.T, *standin.Driver, *braid.Device)) {
	for name, config := range machines {
		t.Run(name, func(t *testing.T) {
			d, dev := install(t, config)
			test(t, d, dev)
		})
	}
}

// count returns how many nodes of all the instantiated graphs a predicate holds of.
func count(d *standin.Driver, holds func(*standin.Node) bool) (n int) {
	for _, g := range d.Graphs() {
		for node := range g.All() {
			if holds(node) {
				n++
			}
		}
	}
	return n
}

func is(t standin.NodeType) func(*standin.Node) bool {
	return func(n *standin.Node) bool { return n.Type == t }
}

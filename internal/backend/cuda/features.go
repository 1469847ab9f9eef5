package cuda

// This file finds out what a driver and a GPU can do. But for Modules, a missing feature costs only speed.

import (
	"errors"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/target"
)

// Features is what a driver and a GPU offer, of the things that not all do.
type Features struct {
	// Conditionals is set if a graph can branch and loop. If not, the host steers.
	Conditionals bool
	// Switches is set if one node can choose among several bodies. If not, each case is an If.
	Switches bool
	// GridBarriers is set if a kernel in a loop's body can be cooperative. If not,
	// only a loop that fits one block is persistent.
	GridBarriers bool
	// Pools is set if memory can be allocated and freed in stream order. If not, allocations are plain.
	Pools bool
	// HostRegistration is set if Go memory can be page-locked. If not, a pinned slice is an ordinary one.
	HostRegistration bool
	// Modules is set if foreign kernels can be loaded, which needs the driver to tell their parameters.
	Modules bool

	// ReclaimsMemory is set if the system can make room on demand, as by dropping
	// cached files, so that more can be allocated than the driver calls free.
	ReclaimsMemory bool
	// Watchdog is set if the GPU drives a display, and so ends any kernel that runs for some seconds.
	Watchdog bool
}

func featuresOf(handle driver.Device, version driver.Version) (Features, error) {
	var failure error
	has := func(a driver.Attribute) bool {
		value, err := handle.Attribute(a)
		failure = errors.Join(failure, err)
		return value != 0
	}
	f := Features{
		Conditionals:     version >= driver.ConditionalVersion,
		Switches:         version >= driver.SwitchVersion,
		GridBarriers:     version >= driver.CooperativeBodyVersion && has(driver.HasCooperativeLaunch) && !has(driver.UsesMPS),
		Pools:            has(driver.HasMemoryPools),
		HostRegistration: has(driver.HasHostRegistration),
		Modules:          version >= driver.InspectVersion,
		ReclaimsMemory:   has(driver.IsIntegrated) || has(driver.UsesHostPageTables),
		Watchdog:         has(driver.HasWatchdog),
	}
	return f, failure
}

// capabilities returns what the back end can do with these features.
func (f Features) capabilities() target.Capabilities {
	return target.Capabilities{
		Conditionals:    f.Conditionals,
		Switches:        f.Switches,
		PersistentLoops: true,
		GridBarriers:    f.GridBarriers,
		Folding:         true,
		FusesIR:         true,
		WarpSize:        ir.WarpSize,
		SharedBytes:     ir.MaxSharedBytes,
		Float64:         true,
	}
}

// Features returns what the device offers.
func (d *Device) Features() Features { return d.features }

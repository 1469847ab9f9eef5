package cuda

// This file explains a launch that fails for want of memory for its local arrays.
//
// The driver does not count the threads of the launch. It sets aside a kernel's local memory
// for every thread that the GPU can hold, so 64 KiB take about 17 GB on an H100.

import (
	"errors"
	"fmt"

	"github.com/braid-gpu/braid/internal/errs"
)

// explainShortage adds to an error that is about memory how much a module's local arrays need, if it has any.
func (d *Device) explainShortage(err error, m *module) error {
	if m == nil || m.LocalBytes == 0 || !errors.Is(err, errs.ErrOutOfMemory) {
		return err
	}
	threads := d.target.ResidentThreads()
	return fmt.Errorf("kernel %s has %d bytes of local arrays, which take %d MiB for the %d threads that this GPU can hold: %w",
		m.Name, m.LocalBytes, (m.LocalBytes*threads)>>20, threads, err)
}

// explainShortage is [Device.explainShortage] for the graph's module with the most local memory.
func (cg *compiledGraph) explainShortage(err error) error {
	if err == nil {
		return nil
	}
	var largest *module
	for m := range cg.modules {
		if largest == nil || m.LocalBytes > largest.LocalBytes {
			largest = m
		}
	}
	return cg.device.explainShortage(err, largest)
}

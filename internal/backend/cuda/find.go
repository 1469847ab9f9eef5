package cuda

// This file lists the machine's GPUs without opening them.

import (
	"errors"
	"fmt"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/errs"
)

// Count returns the number of GPUs, which is at least 1 unless there is an error.
func Count() (int, error) {
	if _, err := driver.Init(); err != nil {
		return 0, err
	}
	n, err := driver.DeviceCount()
	if err == nil && n == 0 {
		err = fmt.Errorf("%w: the NVIDIA driver has no device", errs.ErrNoGPU)
	}
	return n, err
}

// Describe returns what is known of a GPU without opening it, which is all but MaxPriority.
func Describe(ordinal int) (backend.Info, error) {
	_, info, err := find(ordinal)
	return info, err
}

func find(ordinal int) (driver.Device, backend.Info, error) {
	count, err := Count()
	if err != nil {
		return 0, backend.Info{}, err
	}
	if ordinal >= count {
		return 0, backend.Info{}, fmt.Errorf("%w numbered %d: the last is cuda:%d", errs.ErrNoGPU, ordinal, count-1)
	}
	handle, err := driver.DeviceAt(ordinal)
	if err != nil {
		return 0, backend.Info{}, err
	}
	version, _ := driver.Init() // Count has met any error
	name, nameErr := handle.Name()
	memory, memoryErr := handle.Memory()
	processors, processorsErr := handle.Attribute(driver.Multiprocessors)
	major, majorErr := handle.Attribute(driver.CapabilityMajor)
	minor, minorErr := handle.Attribute(driver.CapabilityMinor)
	info := backend.Info{
		ID:         fmt.Sprint("cuda:", ordinal),
		Name:       name,
		Memory:     memory,
		Processors: processors,
		Capability: backend.Version{Major: major, Minor: minor},
		Driver:     backend.Version{Major: version.Major(), Minor: version.Minor()},
	}
	return handle, info, errors.Join(nameErr, memoryErr, processorsErr, majorErr, minorErr)
}

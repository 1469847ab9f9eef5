package braid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cpu"
	"github.com/braid-gpu/braid/internal/backend/cuda"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/engine"
)

// Auto is the name of the device in the environment variable BRAID_DEVICE. If
// that is empty, it is the first GPU, or the CPU on a machine with no NVIDIA
// driver or no GPU. A GPU that is present but does not work is an error.
const Auto = "auto"

// A Device is a GPU, or the host's cores.
type Device core.Device

// Open returns a new device for a name: [Auto], "cpu", "cuda" or "cuda:N".
// If the environment variable BRAID_TRACE names a file, the device writes a timeline to it.
// If BRAID_CONDITIONALS is host, a GPU's branches and loops are steered from the host.
func Open(name string, opts ...Option) (*Device, error) {
	settings, err := settingsOf(opts)
	if err != nil {
		return nil, errs.Caller().Wrap(err)
	}
	var source string
	if name == Auto {
		name = cmp.Or(strings.TrimSpace(os.Getenv("BRAID_DEVICE")), Auto)
		source = " in BRAID_DEVICE"
	}
	b, err := openBackend(strings.ToLower(name), source)
	if err != nil {
		return nil, errs.Caller().Wrap(err)
	}
	if host, isCPU := b.(*cpu.Device); isCPU && !settings.IsOptimising() {
		host.CallFunctions()
	}
	e, err := engine.OpenTraced(b)
	if err != nil {
		return nil, errs.Caller().Wrap(err)
	}
	e.Settings = settings
	return (*Device)(core.NewDevice(e)), nil
}

// openBackend takes a name in lower case, and words for an error that say where the name came from.
func openBackend(name, source string) (backend.Device, error) {
	switch name {
	case Auto:
		if _, err := cuda.Count(); errors.Is(err, ErrNoGPU) {
			return cpu.Open()
		}
		return cuda.Open(0)
	case "cpu":
		return cpu.Open()
	case "cuda":
		return cuda.Open(0)
	}
	digits, ok := strings.CutPrefix(name, "cuda:")
	ordinal, err := strconv.ParseUint(digits, 10, 16)
	if !ok || err != nil {
		return nil, errs.Invalid("unknown device %q%s; want auto, cpu, cuda or cuda:N", name, source)
	}
	return cuda.Open(int(ordinal))
}

// DeviceInfo describes a device.
type DeviceInfo struct {
	ID         string  // what to pass to Open
	Name       string  // the model
	Memory     int64   // in bytes
	Processors int     // a GPU's multiprocessors, or the cores that Go uses
	Capability Version // the compute capability; zero for the CPU
	Driver     Version // the newest CUDA version that the driver supports; zero for the CPU
}

// A Version is a major and a minor number.
type Version struct{ Major, Minor int }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

func publicInfo(i backend.Info) DeviceInfo {
	return DeviceInfo{
		ID:         i.ID,
		Name:       i.Name,
		Memory:     i.Memory,
		Processors: i.Processors,
		Capability: Version(i.Capability),
		Driver:     Version(i.Driver),
	}
}

// Devices lists the GPUs and then the CPU. If a GPU is present but does not
// work, it returns the other devices and an error.
func Devices() ([]DeviceInfo, error) {
	var list []DeviceInfo
	count, failure := cuda.Count()
	if errors.Is(failure, ErrNoGPU) {
		failure = nil
	}
	for ordinal := range count {
		info, err := cuda.Describe(ordinal)
		failure = errors.Join(failure, err)
		if err == nil {
			list = append(list, publicInfo(info))
		}
	}
	host, err := cpu.Open()
	if err == nil {
		list = append(list, publicInfo(host.Info()))
	}
	return list, errs.Caller().Wrap(errors.Join(failure, err))
}

func (d *Device) inside() *core.Device { return (*core.Device)(d) }

func (d *Device) engine() (*engine.Device, error) { return d.inside().Engine() }

// withEngine calls f for a device that came from Open, and ties any error to the caller's caller.
func (d *Device) withEngine(f func(*engine.Device) error) error {
	e, err := d.engine()
	if err == nil {
		err = f(e)
	}
	return errs.Above(1).Wrap(err)
}

// Info describes the device.
func (d *Device) Info() DeviceInfo {
	e, err := d.engine()
	if err != nil {
		return DeviceInfo{}
	}
	return publicInfo(e.Info())
}

// String returns the ID and the name, as in "cuda:0 (NVIDIA H200)".
func (d *Device) String() string {
	info := d.Info()
	return fmt.Sprintf("%s (%s)", info.ID, info.Name)
}

// MaxPriority returns the highest [Priority] that the device tells apart. The lowest is 0.
func (d *Device) MaxPriority() int {
	e, err := d.engine()
	if err != nil {
		return 0
	}
	return e.Info().MaxPriority
}

// Sync waits for the work submitted so far to every stream and flow. It returns
// their errors without clearing them: each is still reported by its own
// [Stream.Sync]. That of a stream or flow which is unreachable is returned once.
// If ctx ends, Sync returns and the work goes on.
func (d *Device) Sync(ctx context.Context) error {
	site := errs.Caller()
	e, err := d.inside().EngineUnlessForbidden("Device.Sync", site)
	if err == nil && ctx == nil {
		err = errNilContext
	}
	if err == nil {
		err = e.Sync(ctx)
	}
	return site.Wrap(err)
}

// Close cancels all work, waits for it to stop, and releases everything that was
// made on the device. It returns the errors that no wait has reported, among them
// any download that it drops while nothing waits for it. A second Close returns nil.
func (d *Device) Close() error { return d.withEngine((*engine.Device).Close) }

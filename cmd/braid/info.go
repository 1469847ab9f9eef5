package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/cuda"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/backend/cuda/nvrtc"
)

func printInfo(*flag.FlagSet) func([]string, io.Writer) error {
	return func(args []string, out io.Writer) error {
		if len(args) > 0 {
			return fmt.Errorf("braid info: unexpected argument %q\n%w", args[0], errUsage)
		}
		var text strings.Builder
		devices, err := braid.Devices()
		if _, absent := cuda.Count(); absent != nil {
			fmt.Fprintf(&text, "No usable GPU: %s\n\n", reason(absent))
		} else if err != nil {
			fmt.Fprintf(&text, "A device cannot be listed: %s\n\n", reason(err))
		}
		for _, info := range devices {
			describe(&text, info)
		}
		if id, err := tryOpen(braid.Auto); err != nil {
			fmt.Fprintf(&text, "braid.Auto fails: %s\n", reason(err))
		} else {
			fmt.Fprintf(&text, "braid.Auto opens %s\n", id)
		}
		_, err = io.WriteString(out, text.String())
		return err
	}
}

func tryOpen(name string) (id string, err error) {
	dev, err := braid.Open(name)
	if err != nil {
		return "", err
	}
	return dev.Info().ID, dev.Close()
}

// probe opens a GPU and has its driver compile a kernel.
func probe(id string) (cuda.Features, error) {
	ordinal, err := strconv.Atoi(strings.TrimPrefix(id, "cuda:"))
	if err != nil {
		return cuda.Features{}, err
	}
	dev, err := cuda.Open(ordinal)
	if err != nil {
		return cuda.Features{}, err
	}
	return dev.Features(), errors.Join(dev.CheckCompiler(), dev.Close())
}

// reason leaves out the line of this tool that an error names.
func reason(err error) string {
	if sited, ok := errors.AsType[*braid.Error](err); ok {
		err = sited.Err
	}
	return strings.TrimPrefix(err.Error(), braid.ErrNoGPU.Error()+": ")
}

// A table has a row for each property of a device.
type table struct{ text *strings.Builder }

func (t table) row(name, value string) { fmt.Fprintf(t.text, "  %-20s %s\n", name, value) }

// feature writes whether a feature can be used, given the error that using it would give.
func (t table) feature(name string, err error) {
	unsupported, isUnsupported := errors.AsType[*braid.UnsupportedError](err)
	switch {
	case isUnsupported:
		t.row(name, "no: needs "+unsupported.Needs+"; found "+unsupported.Found)
	case err != nil:
		t.row(name, "no: "+reason(err))
	default:
		t.row(name, "yes")
	}
}

// either writes what Braid does with a capability, or what it does without.
func (t table) either(name string, has bool, with, without string) {
	if has {
		t.row(name, with)
	} else {
		t.row(name, without)
	}
}

// describe writes the heading and the table of one device.
func describe(text *strings.Builder, info braid.DeviceInfo) {
	fmt.Fprintf(text, "%s: %s\n", info.ID, info.Name)
	t := table{text}
	t.row("memory", fmt.Sprintf("%.1f GiB", float64(info.Memory)/(1<<30)))
	if isCPU := info.Driver == (braid.Version{}); isCPU {
		t.row("cores", fmt.Sprint(info.Processors))
	} else {
		describeGPU(t, info)
	}
	text.WriteString("\n")
}

func describeGPU(t table, info braid.DeviceInfo) {
	version := driver.Version(1000*info.Driver.Major + 10*info.Driver.Minor)
	t.row("multiprocessors", fmt.Sprint(info.Processors))
	t.row("compute capability", info.Capability.String())
	t.row("driver", version.String())
	features, err := probe(info.ID)
	t.feature("usable", err)
	if err != nil {
		return
	}
	describeFeatures(t, features)

	// cuda.Compile needs all that cuda.Load does, and NVRTC.
	err = version.Require("", driver.InspectVersion)
	t.feature("cuda.Load", err)
	if err == nil {
		architecture := 10*info.Capability.Major + info.Capability.Minor
		err = nvrtc.Check(nvrtc.Target{DriverMajor: info.Driver.Major, Architecture: architecture})
	}
	t.feature("cuda.Compile", err)
}

func describeFeatures(t table, features cuda.Features) {
	t.either("branches and loops", features.Conditionals,
		"on the device",
		"steered by the host; on the device from "+driver.ConditionalVersion.String())
	if features.Conditionals {
		t.either("Switch and else", features.Switches,
			"one node",
			"an If for each case; one node from "+driver.SwitchVersion.String())
	}
	t.either("persistent loops", features.GridBarriers,
		"of any size",
		"of one block; larger ones need "+driver.CooperativeBodyVersion.String()+", cooperative launches and no MPS")
	t.either("allocation", features.Pools,
		"from a pool",
		"plain, as the GPU has no memory pools")
	t.either("MakePinned", features.HostRegistration,
		"page-locked",
		"ordinary memory, as the GPU cannot register the host's")
	t.either("watchdog", features.Watchdog,
		"yes: the GPU drives a display, and a kernel that runs for seconds makes it unusable until the process ends",
		"no")
}

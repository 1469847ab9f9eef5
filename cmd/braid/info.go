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

func describe(text *strings.Builder, info braid.DeviceInfo) {
	row := func(name, value string) { fmt.Fprintf(text, "  %-20s %s\n", name, value) }
	feature := func(name string, err error) {
		if u, ok := errors.AsType[*braid.UnsupportedError](err); ok {
			row(name, "no: needs "+u.Needs+"; found "+u.Found)
		} else if err != nil {
			row(name, "no: "+reason(err))
		} else {
			row(name, "yes")
		}
	}
	fmt.Fprintf(text, "%s: %s\n", info.ID, info.Name)
	defer text.WriteString("\n")
	row("memory", fmt.Sprintf("%.1f GiB", float64(info.Memory)/(1<<30)))
	if info.Driver == (braid.Version{}) {
		row("cores", fmt.Sprint(info.Processors))
		return
	}
	version := driver.Version(1000*info.Driver.Major + 10*info.Driver.Minor)
	row("multiprocessors", fmt.Sprint(info.Processors))
	row("compute capability", info.Capability.String())
	row("driver", version.String())
	features, err := probe(info.ID)
	feature("usable", err)
	if err != nil {
		return
	}
	either := func(name string, has bool, with, without string) {
		if has {
			row(name, with)
		} else {
			row(name, without)
		}
	}
	either("branches and loops", features.Conditionals, "on the device", "steered by the host; on the device from "+driver.ConditionalVersion.String())
	if features.Conditionals {
		either("Switch and else", features.Switches, "one node", "an If for each case; one node from "+driver.SwitchVersion.String())
	}
	either("persistent loops", features.GridBarriers, "of any size", "of one block; larger ones need "+driver.CooperativeBodyVersion.String()+", cooperative launches and no MPS")
	either("allocation", features.Pools, "from a pool", "plain, as the GPU has no memory pools")
	either("MakePinned", features.HostRegistration, "page-locked", "ordinary memory, as the GPU cannot register the host's")
	either("watchdog", features.Watchdog, "yes: the GPU drives a display, and a kernel that runs for seconds makes it unusable until the process ends", "no")

	modules := version.Require("", driver.InspectVersion)
	feature("cuda.Load", modules)
	if modules == nil {
		modules = nvrtc.Check(nvrtc.Target{DriverMajor: info.Driver.Major, Architecture: 10*info.Capability.Major + info.Capability.Minor})
	}
	feature("cuda.Compile", modules)
}

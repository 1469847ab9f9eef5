package main

import (
	"flag"
	"io"

	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/ptx"
)

func printPTX(flags *flag.FlagSet) func(args []string, out io.Writer) error {
	launch := declareLaunch(flags)
	return func(args []string, out io.Writer) error {
		k, err := launch.loadKernel(args)
		if err != nil {
			return err
		}
		k = passes.Load(k)
		specialised := launch.specialisation(k).Run(k)
		text, _ := ptx.Print(launch.schedule(specialised).Kernel, "")
		_, err = io.WriteString(out, text)
		return err
	}
}

// Command braid compiles Go kernels.
//
//	go tool braid gen [-check] [packages]
//
// For each package, gen writes the constructors of its //braid:kernel functions
// to braid_gen.go, and those of its tests to braid_gen_test.go and
// braid_gen_ext_test.go. Each may have a braid_gen_simd file beside it, with the
// CPU's vector loops. A package of the same module whose declarations the
// kernels use gets a braid_gen_helper.go. Commit these files. With -check it writes
// nothing, and fails if any is out of date, or if the kernels of an imported package
// are stale in this build. A Go file stands for its package.
//
// Those files also get the instances that //braid:instantiate lines ask for. Functions
// that are marked //braid:helper are only checked.
//
//	go tool braid ptx [-unchecked] [-threads n] [package] kernel
//
// Ptx prints the PTX of a kernel, with line information, as it is for a large
// launch on arrays that do not overlap. An instance of a generic kernel is named
// like axpy[float32], or as its //braid:instantiate line names it. A real launch drops
// the checks that can be proved for it; -unchecked drops them all. For a kernel that takes
// a kernel.Thread, -threads gives the size of a block, which limits each thread's
// registers; the default is 1024.
//
//	go tool braid ir [-after pass] [-unchecked] [-threads n] [package] kernel
//
// Ir prints a kernel in the compiler's intermediate form, as generated files hold it but
// with files and lines for its positions. With -after it compiles the kernel as ptx does,
// with the same two flags, and stops after the named pass. After "regions" it prints the
// tree of branches and loops, and from "schedule" on, the work of one thread. An unknown
// name gives the list of all. The passes and their output may change between releases.
//
//	go tool braid info
//
// Info lists the devices and their features, and says why no GPU is usable if none is.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
)

const usage = `usage: braid gen [-check] [packages]
       braid ptx [-unchecked] [-threads n] [package] kernel
       braid ir [-after pass] [-unchecked] [-threads n] [package] kernel
       braid info`

var errUsage = errors.New(usage)

func main() {
	err := run(os.Args[1:], os.Stdout)
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, err)
	if errors.Is(err, errUsage) {
		os.Exit(2)
	}
	os.Exit(1)
}

// A command declares its flags and returns the function that carries it out.
type command func(*flag.FlagSet) func(args []string, out io.Writer) error

var commands = map[string]command{"gen": generate, "ptx": printPTX, "ir": printIR, "info": printInfo}

func run(args []string, out io.Writer) error {
	if len(args) == 0 {
		return errUsage
	}
	name := args[0]
	if slices.Contains([]string{"help", "-h", "-help", "--help"}, name) {
		return help(out)
	}
	if commands[name] == nil {
		return fmt.Errorf("braid: unknown command %q\n%w", name, errUsage)
	}
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	do := commands[name](flags)
	err := flags.Parse(args[1:])
	if errors.Is(err, flag.ErrHelp) {
		return help(out)
	}
	if err != nil {
		return fmt.Errorf("braid %s: %w\n%w", name, err, errUsage)
	}
	return do(flags.Args(), out)
}

func help(out io.Writer) error {
	_, err := fmt.Fprintln(out, usage)
	return err
}

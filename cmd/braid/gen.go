package main

import (
	"errors"
	"flag"
	"fmt"
	"io"

	"github.com/braid-gpu/braid/internal/compile/frontend"
	"github.com/braid-gpu/braid/internal/compile/gen"
)

func generate(flags *flag.FlagSet) func(patterns []string, out io.Writer) error {
	check := flags.Bool("check", false, "")
	return func(patterns []string, _ io.Writer) error {
		if len(patterns) == 0 {
			patterns = []string{"."}
		}
		if *check {
			return checkFiles(patterns)
		}
		return writeFiles(patterns)
	}
}

func writeFiles(patterns []string) error {
	units, err := frontend.Compile("", patterns...)
	if err != nil {
		return err
	}
	changes, err := gen.Changes(units)
	return errors.Join(err, gen.Apply(changes))
}

func checkFiles(patterns []string) error {
	units, problems, err := frontend.CompileAndAudit("", patterns...)
	if err != nil {
		return err
	}
	changes, err := gen.Changes(units)
	for _, c := range changes {
		if !c.Optional {
			problems = append(problems, fmt.Errorf("%s is out of date; run go generate", c.Path))
		}
	}
	return errors.Join(err, errors.Join(problems...))
}

// Command plot turns the output of the benchmark and its peers into an SVG, with
// a chart for each workload and size. Arguments choose workloads, and their order.
//
//	go run ./bench/plot jacobi lattice fdtd implicit cg <results.txt >docs/benchmark.svg
package main

import (
	"io"
	"log"
	"os"
)

func run(in io.Reader, workloads []string, out io.Writer) error {
	r, err := parse(in)
	if err == nil {
		err = r.keep(workloads)
	}
	if err == nil {
		_, err = io.WriteString(out, r.svg())
	}
	return err
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("plot: ")
	if err := run(os.Stdin, os.Args[1:], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

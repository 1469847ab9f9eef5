// Command bench times Braid on the workloads of docs/performance.md and checks
// every answer. Its lines have the form of those that the programs in peers print.
//
//	go run ./bench [-unoptimised] [-explain] [-pattern name] [workload...]
package main

//go:generate go tool braid gen

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"slices"

	"github.com/braid-gpu/braid"
)

type workload struct {
	name string
	run  func(*session) error
}

var workloads = []workload{
	{"cold", cold}, // before anything has loaded the driver's compiler
	{"transfer", transfer},
	{"chain", chain},
	{"nodes", nodes},
	{"jacobi", jacobi},
	{"cg", cg},
	{"stencil", stencil},
	{"wave", wave},
	{"lattice", lattice},
	{"fdtd", fdtd},
	{"implicit", implicit},
	{"multigrid", multigrid},
	{"edges", edges},
	{"patterns", patterns},
	{"pagerank", pagerank},
	{"bfs", bfs},
	{"cholesky", cholesky},
	{"heap", heap},
	{"bandwidth", bandwidth},
	{"sort", sorting},
	{"scan", scanning},
	{"select", selecting},
	{"topk", topK},
	{"matmul", matmul},
	{"gemm", gemm},
	{"fft", fourierTransforms},
	{"nbody", nbody},
	{"histogram", histogram},
	{"tree", tree},
	{"groupby", groupBy},
	{"table", table},
	{"rowsum", rowsum},
	{"colsum", colsum},
	{"shapes", rowShapes},
	{"softmax", softmaxRows},
	{"gemv", gemv},
	{"kmeans", kmeans},
	{"ode", ode},
	{"pathtrace", pathtrace},
	{"linalg-gemm", libraryProducts},
	{"linalg-gemv", libraryMatVec},
	{"linalg-cg", libraryCG},
	{"transpose", libraryTranspose},
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	var names []string
	for _, w := range workloads {
		names = append(names, w.name)
	}
	off := flag.Bool("unoptimised", false, "turn the optimiser off")
	explain := flag.Bool("explain", false, "say what the optimiser does to each loop")
	onePattern := flag.String("pattern", "", "the only one of the patterns workload's loops to run")
	flag.Parse()
	if err := checkPatternName(*onePattern); err != nil {
		log.Fatal(err)
	}
	chosen, form := flag.Args(), "braid"
	if *off {
		form = "unoptimised"
	}
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			log.Fatalf("unknown workload %q; want any of %v", name, names)
		}
	}
	first := true
	for _, w := range workloads {
		if len(chosen) > 0 && !slices.Contains(chosen, w.name) {
			continue
		}
		dev, err := braid.Open(braid.Auto, braid.Optimise(!*off))
		if err != nil {
			log.Fatal(err)
		}
		if first {
			fmt.Println("device", dev.Info().Name)
			first = false
		}
		if err := errors.Join(w.run(&session{dev, dev.NewStream(), form, *explain, *onePattern}), dev.Close()); err != nil {
			log.Fatalf("%s: %+v", w.name, err)
		}
	}
}

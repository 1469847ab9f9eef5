// Command randkernel writes a test package of random kernels.
//
//	go run ./internal/testing/randkernel/cmd/randkernel -seed 1 -count 2000 build/_random
//	go tool braid gen ./build/_random
//	go test ./build/_random
//
// That test compares each kernel with plain Go on every device, and checks that its IR keeps its
// meaning as regions. With -v -run Random/regions it does only the latter, and prints a tally.
//
// The underscore hides the package from ./... patterns, such as go vet's.
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/braid-gpu/braid/internal/testing/randkernel"
)

func main() {
	seed := flag.Uint64("seed", 1, "selects the kernels")
	count := flag.Int("count", 100, "how many kernels to write")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: randkernel [flags] directory")
		flag.PrintDefaults()
		os.Exit(2)
	}
	if err := randkernel.Write(flag.Arg(0), *seed, *count); err != nil {
		fmt.Fprintln(os.Stderr, "randkernel:", err)
		os.Exit(1)
	}
}

// This program imports every package of Braid's library and calls none. It runs some kernels of package startup.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/internal/testing/startup"
)

func main() {
	dev, err := braid.Open("cpu")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	x := []float32{1, 2}
	y := make([]float32, len(x))
	f := flow.New(dev)
	f.Do(startup.Used(flow.Bind(f, x), flow.Bind(f, y)))
	if err := f.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println("result", y)
}

// Package passes rewrites kernels. pipelines.go lists the passes in the order in which they run.
//
// A pass returns a kernel and never modifies the one that it is given, which goroutines may
// share. It works on a clone, or writes the kernel again with a copier (copy.go). If it finds
// nothing to do, it may return its argument.
//
// Each pass has a file that opens with its problem, an example, and when it is legal. A test runs
// the examples that have the columns "before" and "after", on kernels of one index.
package passes

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Pass is a rewrite of a kernel, with the name by which `braid ir -after` knows it.
type Pass struct {
	Name string
	Run  func(*ir.Kernel) *ir.Kernel
}

// A Pipeline is a list of passes, each of which takes the output of the one before.
type Pipeline []Pass

// Run returns the output of the last pass.
func (p Pipeline) Run(k *ir.Kernel) *ir.Kernel {
	for _, pass := range p {
		k = pass.Run(k)
		if !verifying.Load() {
			continue
		}
		if err := k.VerifyForm(); err != nil {
			panic(fmt.Sprintf("passes: the output of %s is wrong: %v\n%v", pass.Name, err, k))
		}
	}
	return k
}

// Through returns the passes up to and including the first that has the name, or nil if none has.
func (p Pipeline) Through(name string) Pipeline {
	last := slices.Index(p.Names(), name)
	if last < 0 {
		return nil
	}
	return slices.Clip(p[:last+1])
}

// Names returns the names of the passes, in order.
func (p Pipeline) Names() []string {
	names := make([]string, len(p))
	for i, pass := range p {
		names[i] = pass.Name
	}
	return names
}

// verifying is set once VerifyAfterEachPass has been called.
var verifying atomic.Bool

// VerifyAfterEachPass makes every pipeline of the process verify the output of each of its
// passes, and panic if that is malformed. Tests call it; users' programs do not pay for it.
func VerifyAfterEachPass() { verifying.Store(true) }

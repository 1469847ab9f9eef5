package abi

// This file gives a kernel the row loops that its generated file has. Package row says what those are.

import (
	"sync"

	"github.com/braid-gpu/braid/abi/row"
	"github.com/braid-gpu/braid/internal/backend/cpu/rowloop"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// Rows describes the row loops of a kernel. They know its parameters by their positions in the text of its IR.
type Rows struct {
	// Loops has one loop, unless the kernel is split at its barriers or around an inner loop.
	Loops row.Loops
	// Steps then runs the loops in their order, for one block or one tile.
	Steps func(*row.State)
	// Checks lists those that the loops make, by their positions among the checks and panics of the IR.
	// A launch uses the loops only if it is proved to pass all the others.
	Checks []int
	// Scratch is how many bytes a block or a tile needs. The first Zeroed of those start as zeros.
	Scratch, Zeroed int
	// VectorLoops returns the vector form of each loop, or nil for one that has none. It is nil in a build that has no such forms.
	VectorLoops func() row.Loops
	// Vectors is what an older file has in place of VectorLoops: the key under which [Source.Vectors] may be given them, or 0.
	Vectors uint64
}

// Rows gives a kernel that has just been defined its row loops, and returns it.
func (k *Kernel) Rows(rows Rows) *Kernel {
	k.definition.rows = &rows
	return k
}

// Rows is [Kernel.Rows] for an instance.
func (i *Instance) Rows(rows Rows) *Instance {
	instances.Lock()
	defer instances.Unlock()
	i.rows = &rows
	return i
}

// Rows is [Kernel.Rows] for the template with a key.
func (g *Generic) Rows(key string, rows Rows) *Generic {
	if g.rows == nil {
		g.rows = map[string]*Rows{}
	}
	g.rows[key] = &rows
	return g
}

// Vectors is called by an older generated file that only builds with vector types have. It takes the vector
// form of each loop of a kernel, or nil for one that has none. The key is a hash of the kernel's IR
// and scalar loops, so what a stale file gives is never asked for.
func (s *Source) Vectors(key uint64, loops row.Loops) *Source {
	s.vectors.Store(key, loops)
	return s
}

// addRows lets the CPU load a kernel's row loops when it first wants them. A program that uses only a GPU never does.
func (d *definition) addRows(code *plan.Code) {
	if d.rows != nil && d.source != nil {
		code.Rows = sync.OnceValue(d.loadRows)
	}
}

// loadRows returns nil if the generated file has been damaged. The IR has been parsed and checked before.
func (d *definition) loadRows() *plan.Rows {
	k, _ := ir.Parse(d.text)
	if _, err := d.source.check(k); err != nil { // which gives the checks their lines
		return nil
	}
	program := rowloop.Program{Loops: d.rows.Loops, Steps: d.rows.Steps}
	if rowloop.HasVectors() {
		program.Vectors = d.vectorLoops()
	}
	rows, ok := plan.NewRows(k, program, d.rows.Checks)
	if !ok {
		return nil
	}
	rows.ScratchBytes = d.rows.Scratch
	rows.ZeroedBytes = d.rows.Zeroed
	return rows
}

// vectorLoops returns the vector forms of a kernel's row loops, or nil.
func (d *definition) vectorLoops() row.Loops {
	if d.rows.VectorLoops != nil {
		return d.rows.VectorLoops()
	}
	entry, _ := d.source.vectors.Load(d.rows.Vectors)
	loops, _ := entry.(row.Loops)
	return loops
}

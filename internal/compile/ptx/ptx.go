// Package ptx turns IR into PTX text for the driver to assemble.
//
// An entry point maps its thread to indices (grid.go), runs the kernel's blocks
// (body.go), and combines its reductions (reduce.go). It never traps: a fault is
// reported through memory (report.go), and later kernels then do nothing (skip.go).
package ptx

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// preamble names the oldest version and target that have all we use.
const preamble = ".version 7.0\n.target sm_70\n.address_size 64\n\n"

// Options are what code may assume of its launches, beyond what the IR does.
type Options struct {
	Lanes   Lanes
	Threads int  // the most in a block; exactly so many if there are several lanes
	Loops   bool // there may be fewer blocks than tiles
	Roomy   bool // there are too few threads to fill the device, so each may have registers to hide latency with
	Small   bool // indices, extents, strides and the number of tiles are within ±SmallLimit
	Aligned bool // the rows of all arrays, other than single scalars, start at multiples of VectorBytes
}

const (
	// BlockSize is the usual number of threads for a kernel that takes indices.
	BlockSize = 256
	// SmallLimit leaves room for offsets within 32 bits.
	SmallLimit = 1 << 30
	// VectorBytes is the widest load or store. Allocations must be multiples of it,
	// because a load may be widened to its neighbours.
	VectorBytes = 16
)

// A Module is the PTX for one variant of a kernel.
type Module struct {
	Text  string
	Entry string
	Words []Word // of the entry point's one argument
	Sites []Site // that a fault or printed line can name
}

// A Site is an instruction, and how far its index is from the one that its thread reports.
type Site struct {
	*ir.Value
	Stage  int
	Offset [ir.MaxRank]int
}

var (
	notIdentifier = regexp.MustCompile(`[^A-Za-z0-9_]`)
	notFileName   = regexp.MustCompile(`[^ -~]|["\\]`)
)

// Emit translates a specialised kernel.
func Emit(k *ir.Kernel, opts Options) *Module {
	e := &emitter{}
	e.newStage(Stage{Kernel: k, Options: opts, Params: make([]StageParam, len(k.Passed()))}).run()
	return e.module(k.Name, opts.Threads, opts.Roomy)
}

// An emitter writes one entry point.
type emitter struct {
	code      strings.Builder
	variables strings.Builder // declarations of shared and local memory
	registers [len(classes)]int
	labels    int
	files     []string
	at        ir.Pos

	functions string // that the entry point calls

	words  []Word
	sites  []Site
	stages []*stage

	// In a persistent loop.
	scalars []string // the variables that hold them
	phases  int
	phase   string // the register that holds it
	wish    string // the address to set on a fault
}

func (e *emitter) module(name string, threads int, roomy bool) *Module {
	e.ins("ret")
	for _, s := range e.stages {
		s.faultHandler()
	}
	const maxName = 200
	name = notIdentifier.ReplaceAllString(name, "_")
	m := &Module{Entry: "braid_" + name[:min(len(name), maxName)], Words: e.words, Sites: e.sites}
	var text strings.Builder
	text.WriteString(preamble)
	for i, file := range e.files {
		fmt.Fprintf(&text, ".file %d \"%s\"\n", i+1, notFileName.ReplaceAllString(file, "_"))
	}
	text.WriteString(e.functions)
	if slices.ContainsFunc(e.stages, func(s *stage) bool { return len(s.faults) > 0 }) {
		text.WriteString(reportFunction())
	}
	fmt.Fprintf(&text, ".visible .entry %s(.param .align 8 .b8 args[%d])\n.maxntid %d\n", m.Entry, 8*max(1, len(e.words)), threads)
	if roomy {
		text.WriteString(".minnctapersm 1\n")
	}
	text.WriteString("{\n")
	for class, n := range e.registers {
		fmt.Fprintf(&text, "\t.reg .%s %%%s<%d>;\n", classes[class].decl, classes[class].prefix, n+1)
	}
	m.Text = text.String() + e.variables.String() + e.code.String() + "}\n"
	return m
}

// A stage is one kernel within an entry point.
type stage struct {
	*emitter
	Options
	spec   Stage
	number int
	kernel *ir.Kernel
	done   string // the label that a thread goes to when it has no more to do

	variables  []string // by parameter: the names of shared and local memory
	reductions []*reduction
	perWarp    string             // the variable through which warps combine those
	index      [ir.MaxRank]string // the thread's current index
	warp       string             // a bit for each lane that the thread's warp has
	faults     []fault
	hasLooked  bool // only threads that have seen no failure of their stream come to the body

	// In a persistent loop.
	pass      func() string       // computes the number of the current one
	backwards string              // a predicate: whether the tiles run last to first
	home      *[ir.MaxRank]string // the positions of the thread's first index, if found ahead of the loop
	stores    string              // a predicate: whether to store to global memory
}

func (e *emitter) newStage(spec Stage) *stage {
	k := spec.Kernel
	s := &stage{
		emitter: e, Options: spec.Options, spec: spec, number: len(e.stages), kernel: k,
		done: e.newLabel("Done"), variables: make([]string, len(k.Params)), warp: "-1",
	}
	for i, p := range k.Params {
		switch {
		case p.Role == ir.Shared:
			s.variables[i] = e.variable("shared", p.Bytes)
		case p.Role == ir.Local:
			s.variables[i] = e.variable("local", p.Bytes)
		case spec.Params[i].Scalar > 0:
			s.variables[i] = e.scalars[spec.Params[i].Scalar-1]
		}
	}
	e.stages = append(e.stages, s)
	return s
}

// isPersistent reports whether the entry point is a loop, all of whose blocks are resident.
func (e *emitter) isPersistent() bool { return e.wish != "" }

// role is that of a parameter, except that a loop's scalars are in shared memory.
func (s *stage) role(param int) ir.Role {
	if param < len(s.spec.Params) && s.spec.Params[param].Scalar > 0 {
		return ir.Shared
	}
	return s.kernel.Params[param].Role
}

func (s *stage) run() {
	s.startReductions()
	switch {
	case s.kernel.Threaded:
		s.threads()
	case s.kernel.Rank == 0:
		s.body(s.kernel, nil, s.done)
		s.label(s.done)
	default:
		s.tiles()
	}
	s.finishReductions()
}

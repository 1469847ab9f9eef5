// Package randprog makes random programs, and says what a plain sequential run of
// each gives. Tests run them in every way that Braid offers, and compare.
//
// A program has kernels that work index for index, stencils, reductions, kernels
// that run once, copies and fills of overlapping views, transfers, host tasks,
// temporaries, child graphs, and nested branches and loops, some of which end
// by copying one array back to another. It also has forks: loops that nothing
// orders, which work on parts of the same arrays and share atomics. Its views have up to four
// dimensions, and may see an array in another shape or as another type. It can be
// cancelled at each step, and made to fault in each loop that has a condition.
// Some kernels run over a prefix, whose count may change, and can be made a fault too.
package randprog

//go:generate go tool braid gen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/braid-gpu/braid"
)

// A Program is groups of statements, each of which is one submission. No two
// indices of any of its kernels race, so it has one right result.
type Program struct {
	Seed uint64

	arrays  []array
	flags   int   // conditions, which all start false
	outputs []int // the lengths of the Go slices that it writes
	groups  []group

	faultPlaces int // how many of its loops and counts can be made to fault
}

// A group is statements that run in order, or the branches of a fork, which need not.
type group struct {
	statements []statement
	forked     bool
}

// A home is how a flow gets an array. Other ways to run treat all but temporaries alike.
type home int

const (
	bound home = iota
	made
	shared
	temporary
)

type array struct {
	extents []int
	home    home
	gap     int     // the elements after each row of the slice that a flow binds; 0 unless it is a matrix
	start   []int64 // zero if it is made or temporary
}

func (a array) isBound() bool { return a.home == bound && len(a.extents) > 0 }

// A statement can be run in two ways, which share only their kernels.
type statement struct {
	text string
	op   func(*world) braid.Op
	run  func(*Result)
}

// writing returns a statement that also notes, when it runs in plain Go, which elements it may write.
func (s statement) writing(views ...view) statement {
	run := s.run
	s.run = func(r *Result) {
		run(r)
		for _, v := range views {
			for n := range v.len() {
				r.written[v.array][v.position(n)] = true
			}
		}
	}
	return s
}

// nowhere is the number of no place that can fault.
const nowhere = -1

// A world is the arrays and slices of one run on a device.
type world struct {
	dev     *braid.Device
	arrays  []*braid.Array[int64]
	flags   []*braid.Array[bool]
	outputs [][]int64
	faulty  int // the place whose ops are made to fault, or nowhere
}

// A Result is all that a program leaves.
type Result struct {
	Arrays  [][]int64 // nil for a temporary
	Outputs [][]int64 // what host tasks and downloads wrote

	// These are kept only by a run in plain Go.
	flags   []bool
	written [][]bool // by array and element
	entered []bool   // by place that can fault: whether it ran
}

// start returns the state before the program.
func (p *Program) start() *Result {
	r := &Result{flags: make([]bool, p.flags), entered: make([]bool, p.faultPlaces)}
	for _, a := range p.arrays {
		r.Arrays = append(r.Arrays, slices.Clone(a.start))
		r.written = append(r.written, make([]bool, len(a.start)))
	}
	for _, n := range p.outputs {
		r.Outputs = append(r.Outputs, make([]int64, n))
	}
	return r
}

// Expected runs the program in plain Go, one statement after another.
func (p *Program) Expected() *Result {
	r := p.start()
	for _, group := range p.groups {
		for i, a := range p.arrays {
			if a.home == temporary { // it lives for one submission
				clear(r.Arrays[i])
			}
		}
		runAll(r, group.statements)
	}
	return p.visible(r)
}

func (p *Program) visible(r *Result) *Result {
	for i, a := range p.arrays {
		if a.home == temporary {
			r.Arrays[i] = nil
		}
	}
	return r
}

func runAll(r *Result, statements []statement) {
	for _, s := range statements {
		s.run(r)
	}
}

func (w *world) ops(statements []statement) (ops []braid.Op) {
	for _, s := range statements {
		ops = append(ops, s.op(w))
	}
	return ops
}

// Differs returns an error that describes the first difference between two results of a program.
func (r *Result) Differs(want *Result) error {
	compare := func(kind string, got, want [][]int64) error {
		for i := range want {
			for n, v := range want[i] {
				if got[i][n] != v {
					return fmt.Errorf("element %d of %s%d is %d, want %d", n, kind, i, got[i][n], v)
				}
			}
		}
		return nil
	}
	if err := compare("a", r.Arrays, want.Arrays); err != nil {
		return err
	}
	return compare("out", r.Outputs, want.Outputs)
}

// String lists the program.
func (p *Program) String() string {
	var b strings.Builder
	for i, a := range p.arrays {
		fmt.Fprintf(&b, "a%d: %s %v, gap %d\n", i, [...]string{"bound", "made", "shared", "temporary"}[a.home], a.extents, a.gap)
	}
	for _, group := range p.groups {
		verb := "do"
		if group.forked {
			verb = "fork"
		}
		fmt.Fprintf(&b, "%s %s\n", verb, block(group.statements))
	}
	return b.String()
}

func block(statements []statement) string {
	text := "{"
	for _, s := range statements {
		text += strings.ReplaceAll("\n"+s.text, "\n", "\n\t")
	}
	return text + "\n}"
}

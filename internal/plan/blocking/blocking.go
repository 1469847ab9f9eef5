// Package blocking finds out whether a loop can be blocked in time, and whether that pays.
// Package stencil says what blocking is. The stages are, in order:
//
//	launches.go    every kernel must be free of faults, loops and atomics
//	passnumber.go  the range of a For's number helps to prove that
//	accesses.go    where each of its accesses can go
//	logs.go        a buffer that the loop never reads, and writes where data chooses, needs no tiles
//	fields.go      each other buffer that the loop writes is a grid of cells, or else holds scalars
//	steps.go       each launch runs for a box of cells, and accesses cells at offsets from its own
//	copies.go      so does each copy and fill, as a kernel
//	scalars.go     the steps on scalars can be replayed after the sweeps
//	planes.go      offsets are short if the grid wraps; which values a sweep needs from the one before
//	describe.go    all that, as a stencil.Sweep
//	tilings.go     the best tiling, and whether it beats the loop as it is, by the estimates of work.go and cost.go
//	task.go        the task, with its stand-ins
//
// If a stage fails and some kernel has one index for a whole grid, flat.go gives it several, and the stages start again.
//
// The stages work from the addresses that the kernels access (analysis.Zones), and nothing from how they spell them.
// The text of each error is the reason that Explain gives.
package blocking

import (
	"errors"
	"fmt"

	"github.com/braid-gpu/braid/internal/compile/stencil"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// ErrNoStencil is the error for a loop that blocking does not concern, since no kernel of it uses a neighbouring cell.
var ErrNoStencil = errors.New("no kernel uses a neighbouring cell")

// An Environment is what the analysis needs of the optimiser.
type Environment struct {
	Target *target.Target
	// Name returns the name of an array.
	Name func(*plan.Buffer) string
	// IsPrivate reports whether a buffer is a temporary that nothing outside the loop uses.
	IsPrivate func(*plan.Buffer) bool
	// Code returns the kernel that has a key. It calls build unless it knows the key.
	Code func(key string, build func() *plan.Code) *plan.Code
}

// A Loop is one that can be blocked.
type Loop struct {
	Environment
	limits   *target.Blocking
	original *plan.Loop

	isWritten map[*plan.Buffer]bool
	isLog     map[*plan.Buffer]bool
	rank      int
	fields    []*field
	planes    []*plane
	scalars   []*scalar
	steps     []*step
	cond      *scalar // nil if the loop is counted

	domain plan.Box
	wraps  [stencil.MaxRank]bool

	sweep   *stencil.Sweep
	numbers []int // the value of each stencil.Number
}

// Analyse takes a loop as it was lowered. It returns why that cannot be blocked, if it cannot.
func Analyse(original *plan.Loop, env Environment) (*Loop, error) {
	blank := Loop{Environment: env, limits: &env.Target.Blocking, original: original, isWritten: map[*plan.Buffer]bool{}}
	plan.Uses(original.Body, func(u plan.Use) {
		if u.Writes() && u.View.Len() > 0 {
			blank.isWritten[u.View.Buffer] = true
		}
	})
	if !blank.mayBeStencil() {
		return nil, ErrNoStencil
	}
	l, err := analyse(blank, original.Body.Nodes)
	if err == nil || errors.Is(err, ErrNoStencil) {
		return l, err
	}
	if nodes := blank.unflattened(); nodes != nil {
		return analyse(blank, nodes)
	}
	return nil, err
}

// analyse runs all the stages on a copy of a loop that none has run on, with some nodes as its body.
func analyse(blank Loop, body []plan.Node) (*Loop, error) {
	l := &blank
	tasks, err := l.prepareTasks(body)
	if err != nil {
		return nil, err
	}
	l.findLogs(tasks)
	stages := []func() error{
		func() error { return l.findFields(tasks) },
		func() error { return l.findSteps(tasks) },
		l.shortenOffsets,
		l.checkScalars,
		l.checkLogs,
		l.findLives,
		l.describe,
		l.checkDoubtfulWrites,
	}
	for _, stage := range stages {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// title names a task by its kernel and its line.
func title(n plan.Node) string { return fmt.Sprintf("%s at %v", plan.Title(n.Task), n.Site) }

// Rank returns the number of dimensions of the loop's cells.
func (l *Loop) Rank() int { return l.rank }

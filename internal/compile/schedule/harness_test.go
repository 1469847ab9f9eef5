package schedule_test

// This file runs a scenario on a simulated GPU, and compares the outcome with that of its Go functions on the CPU.

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/target"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/internal/testing/simgpu"
)

// A scenario is a small program that takes some path of the schedule stage.
type scenario struct {
	name  string
	build func(*arrays) braid.Op

	// These make sure that it takes the path that it is meant to.
	task   taskKind // that the optimiser must make of it
	has    []string // in the text of its programs
	lacks  []string // in that text
	faults bool

	// limit changes the simulated GPU, unless it is nil.
	limit func(*target.Target)

	// afterFailure is set if a kernel faults just before that task, which must then do nothing.
	afterFailure bool
}

type taskKind string

const (
	launch     taskKind = "*plan.Launch"
	folded     taskKind = "*plan.Folded"
	persistent taskKind = "*plan.Persistent"
	blocked    taskKind = "*plan.Blocked"
)

func kindOf(t plan.Task) taskKind { return taskKind(fmt.Sprintf("%T", t)) }

// allScenarios returns each scenario as it stands, and after a failure.
func allScenarios() []scenario {
	all := slices.Concat(scenarios, teamScenarios)
	for _, s := range slices.Clone(all) {
		s.name += ", after a failure"
		s.afterFailure = true
		all = append(all, s)
	}
	return all
}

// arrays makes the arrays of one run of a scenario, and reads them back.
type arrays struct {
	t       *testing.T
	dev     *braid.Device
	readers []func() string
}

// watched makes an array part of the outcome.
func watched[T any](a *arrays, array *braid.Array[T]) *braid.Array[T] {
	a.readers = append(a.readers, func() string { return fmt.Sprint(Get(a.t, a.dev, array)) })
	return array
}

// unspecified returns an array that is no part of the outcome, since work that may write it faults.
func unspecified[T any](a *arrays, extents ...int) *braid.Array[T] {
	return Zeros[T](a.t, a.dev, extents...)
}

func zeros[T any](a *arrays, extents ...int) *braid.Array[T] {
	return watched(a, Zeros[T](a.t, a.dev, extents...))
}

func holding[T any](a *arrays, elements ...T) *braid.Array[T] {
	return watched(a, Array(a.t, a.dev, elements))
}

// counting returns an array whose elements go up from 1 in steps of 7.
func counting[T uint8 | int32 | int | float32](a *arrays, extents ...int) *braid.Array[T] {
	array := zeros[T](a, extents...)
	OK(a.t, Run(a.t, a.dev, braid.Upload(array, Sequence(array.Len(), func(i int) T { return T(1 + 7*i) }))))
	return array
}

func (a *arrays) contents() (contents []string) {
	for _, read := range a.readers {
		contents = append(contents, read())
	}
	return contents
}

// An outcome is what a run of a scenario leaves.
type outcome struct {
	contents []string // of its arrays
	fault    *braid.Fault
}

// outcomeOf runs an op as a graph. It returns an error for any failure but a fault.
func outcomeOf(a *arrays, op braid.Op) (outcome, error) {
	e := Instantiate(a.t, GraphOf(a.dev, op))
	defer e.Close()
	err := Launch(a.t, a.dev, e, 1)
	fault, isFault := errors.AsType[*braid.Fault](err)
	if err != nil && !isFault {
		return outcome{}, err
	}
	return outcome{contents: a.contents(), fault: fault}, nil
}

// expected returns the right outcome, which the CPU gives without the optimiser.
func (s scenario) expected(t *testing.T) outcome {
	cpu, err := braid.Open("cpu", braid.Optimise(false))
	OK(t, err)
	defer cpu.Close()
	a := &arrays{t: t, dev: cpu}
	op := s.build(a)
	if s.afterFailure {
		op = failOp(1)
	}
	want, err := outcomeOf(a, op)
	OK(t, err)
	if faults := want.fault != nil; faults != (s.faults || s.afterFailure) {
		t.Fatalf("%s has the fault %v on the CPU", s.name, want.fault)
	}
	if s.afterFailure && (s.task == persistent || s.task == blocked) { // the failure then comes within the loop
		want.fault.Pass = 1
	}
	return want
}

// differenceFrom returns an error unless two outcomes are the same.
func (o outcome) differenceFrom(want outcome) error {
	if !reflect.DeepEqual(o.fault, want.fault) {
		return errors.New(describe(o.fault) + ", want " + describe(want.fault))
	}
	for i := range want.contents {
		if o.contents[i] != want.contents[i] {
			return fmt.Errorf("array %d holds %s, want %s", i, o.contents[i], want.contents[i])
		}
	}
	return nil
}

func describe(f *braid.Fault) string { return fmt.Sprintf("the fault %#v", f) }

// A mutation damages what a simulated GPU runs. The zero value does nothing.
type mutation struct {
	ofKernel func(*ir.Kernel)       // changes a copy of each scheduled kernel
	ofLoop   func(*plan.Persistent) // changes a copy of each persistent loop
}

// A trial is some runs of a scenario on one simulated GPU.
type trial struct {
	scenario
	mutation
	t *testing.T

	// What the device has been given, before any mutation.
	mu      sync.Mutex // a graph's tasks may run side by side
	tasks   []plan.Task
	kernels []*ir.Kernel
}

// gpu returns the scenario's GPU, which has three multiprocessors. It blocks a loop in time only if that is the scenario's task.
func (s scenario) gpu() target.Target {
	gpu := TinyTarget(3)
	if s.task != blocked {
		gpu.Blocking = target.Blocking{}
	}
	if s.limit != nil {
		s.limit(&gpu)
	}
	return gpu
}

// simulated returns a scenario's GPU, which detects races.
func (s scenario) simulated(t *testing.T, options simgpu.Options) *braid.Device {
	t.Setenv("BRAID_OPT", "1")
	options.Target = s.gpu()
	options.Seed = Seed(t)
	options.RaceChecks = math.MaxInt64
	options.MaxPolls = 1000 // so that a mutation which makes threads spin for ever is an error too
	return Simulated(t, options)
}

// try runs a scenario several times, each with other seeds, and returns the first thing that goes wrong.
func try(t *testing.T, s scenario, m mutation, runs int) (*trial, error) {
	tr := &trial{scenario: s, mutation: m, t: t}
	want := s.expected(t)
	dev := s.simulated(t, simgpu.Options{Replace: tr.replace, Rewrite: tr.rewrite})
	for range runs {
		a := &arrays{t: t, dev: dev}
		got, err := outcomeOf(a, s.build(a))
		if err == nil {
			err = got.differenceFrom(want)
		}
		if err != nil {
			return tr, err
		}
	}
	return tr, nil
}

func (tr *trial) replace(task plan.Task) []plan.Task {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.tasks = append(tr.tasks, task)
	if loop, ok := task.(*plan.Persistent); ok && tr.ofLoop != nil {
		mutated := *loop
		mutated.Steps = slices.Clone(loop.Steps)
		if loop.Nest != nil {
			mutated.Nest = &plan.Nest{Segments: slices.Clone(loop.Nest.Segments), Position: loop.Nest.Position}
		}
		tr.ofLoop(&mutated)
		task = &mutated
	}
	if !tr.afterFailure || kindOf(task) != tr.task {
		return []plan.Task{task}
	}
	failure, err := core.Op(failOp(1)).Task()
	if err != nil {
		tr.t.Error(err)
	}
	return []plan.Task{failure, task}
}

func (tr *trial) rewrite(k *ir.Kernel) *ir.Kernel {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.kernels = append(tr.kernels, k)
	if tr.ofKernel == nil {
		return k
	}
	mutated := k.Clone()
	tr.ofKernel(mutated)
	if err := mutated.Verify(); err != nil { // the scenario would fail for the wrong reason
		tr.t.Error(err)
	}
	return mutated
}

// instructions returns all those of the trial's kernels.
func (tr *trial) instructions() (all []*ir.Value) {
	for _, k := range tr.kernels {
		all = slices.AppendSeq(all, k.Instrs())
	}
	return all
}

// loops returns the persistent loop of each of the trial's launches that had one.
func (tr *trial) loops() (loops []*plan.Persistent) {
	for _, task := range tr.tasks {
		if loop, ok := task.(*plan.Persistent); ok {
			loops = append(loops, loop)
		}
	}
	return loops
}

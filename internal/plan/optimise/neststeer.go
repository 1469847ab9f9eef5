package optimise

// This file builds the kernels that steer a nest. Each stores the number of the next segment, which
// is one of its last arguments. They are stages like any other, so a condition that
// cannot be a scalar is simply read from memory, after the barrier that this calls for.

import (
	"fmt"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/plan"
)

// positionType is the type of the number of a segment.
const positionType = ir.I32

// chooseLaunch returns the launch of this kernel, for a selector that is read as unsigned:
//
//	func(position *int32, selector *T, target0, …, otherwise int32) {
//		switch *selector {
//		case 0: *position = target0
//		…
//		default: *position = otherwise
//		}
//	}
func chooseLaunch(position, selector *plan.View, cases int) *plan.Launch {
	args := append([]plan.Arg{{View: position}, {View: elementOf(selector)}}, make([]plan.Arg, cases+1)...)
	return &plan.Launch{Code: chooseCode(chooser{selectorBytes: selector.Elem, cases: cases}), Args: args}
}

// endPassLaunch returns the launch of this kernel, which has a count in place of cond if the loop has:
//
//	func(position *int32, passes *int64, cond *bool, after, again int32) {
//		if *passes++; *cond {
//			*position = again
//		} else {
//			*position, *passes = after, 0
//		}
//	}
func endPassLaunch(position, passes *plan.View, l *plan.Loop) *plan.Launch {
	if l.Cond == nil {
		return &plan.Launch{Code: endCountedPassCode(), Args: []plan.Arg{{View: position}, {View: passes}, {Bits: uint64(l.Count)}, {}, {}}}
	}
	return &plan.Launch{Code: endTestedPassCode(), Args: []plan.Arg{{View: position}, {View: passes}, {View: elementOf(l.Cond)}, {}, {}}}
}

// setTargets gives a steering launch the numbers of the segments that it chooses among.
func setTargets(l *plan.Launch, numbers []int) {
	args := l.Args[len(l.Args)-len(numbers):]
	for i, number := range numbers {
		args[i].Bits = uint64(number)
	}
}

// elementOf returns the one element of a view, with no dimensions.
func elementOf(v *plan.View) *plan.View {
	return &plan.View{Buffer: v.Buffer, Offset: v.Offset, Elem: v.Elem}
}

// A chooser identifies a kernel of chooseLaunch.
type chooser struct{ selectorBytes, cases int }

// chooseCodes holds the *plan.Code of each chooser that has been asked for. The limit on cases bounds them.
var chooseCodes sync.Map

func chooseCode(c chooser) *plan.Code {
	code, known := chooseCodes.Load(c)
	if !known {
		code, _ = chooseCodes.LoadOrStore(c, c.newCode())
	}
	return code.(*plan.Code)
}

func (c chooser) newCode() *plan.Code {
	const selectorParam = 1
	selectorType := plan.IntegerType(c.selectorBytes, false)
	b := newSteeringBuilder("choose", c.cases+1, ir.Param{Name: "selector", Role: ir.Array, Type: selectorType})
	selector := b.Emit(ir.Value{Op: ir.Load, Type: selectorType, Param: selectorParam})
	next := b.target(c.cases)
	for i := range c.cases {
		isChosen := b.Op(ir.Eq, ir.Bool, selector, b.Const(selectorType, uint64(i)))
		next = b.Op(ir.Select, positionType, isChosen, b.target(i), next)
	}
	return b.finish(next)
}

var (
	endCountedPassCode = sync.OnceValue(func() *plan.Code { return newEndPassCode(ir.Param{Name: "count", Type: ir.I64}) })
	endTestedPassCode  = sync.OnceValue(func() *plan.Code { return newEndPassCode(ir.Param{Name: "cond", Role: ir.Array, Type: ir.Bool}) })
)

// newEndPassCode returns a kernel of endPassLaunch, which tests a count or a condition.
func newEndPassCode(tested ir.Param) *plan.Code {
	const passesParam, testedParam = 1, 2
	const after, again = 0, 1
	b := newSteeringBuilder("end pass", 2, ir.Param{Name: "passes", Role: ir.Array, Type: ir.I64}, tested)
	ended := b.Op(ir.Add, ir.I64, b.Emit(ir.Value{Op: ir.Load, Type: ir.I64, Param: passesParam}), b.Const(ir.I64, 1))
	var more *ir.Value
	if tested.Role == ir.Array {
		more = b.Emit(ir.Value{Op: ir.Load, Type: ir.Bool, Param: testedParam})
	} else {
		more = b.Op(ir.Lt, ir.Bool, ended, b.Emit(ir.Value{Op: ir.Arg, Type: ir.I64, Param: testedParam}))
	}
	passes := b.Op(ir.Select, ir.I64, more, ended, b.Const(ir.I64, 0))
	b.Emit(ir.Value{Op: ir.Store, Param: passesParam, Args: []*ir.Value{passes}})
	return b.finish(b.Op(ir.Select, positionType, more, b.target(again), b.target(after)))
}

// A steeringBuilder writes a kernel whose first parameter is the position, and whose last are its targets.
type steeringBuilder struct {
	*ir.Builder
	firstTarget int
}

func newSteeringBuilder(name string, targets int, between ...ir.Param) steeringBuilder {
	params := append([]ir.Param{{Name: "position", Role: ir.Array, Type: positionType}}, between...)
	firstTarget := len(params)
	for i := range targets {
		params = append(params, ir.Param{Name: fmt.Sprint("target", i), Type: positionType})
	}
	return steeringBuilder{ir.NewBuilder(&ir.Kernel{Name: name, Params: params}), firstTarget}
}

func (b steeringBuilder) target(i int) *ir.Value {
	return b.Emit(ir.Value{Op: ir.Arg, Type: positionType, Param: b.firstTarget + i})
}

// finish stores the position, and returns the kernel.
func (b steeringBuilder) finish(position *ir.Value) *plan.Code {
	const positionParam = 0
	b.Emit(ir.Value{Op: ir.Store, Param: positionParam, Args: []*ir.Value{position}})
	b.Op(ir.Return, ir.Void)
	return plan.NewCode(plan.Must(passes.Tidy(b.Finish())), nil)
}

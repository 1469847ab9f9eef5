package cpu

// This file turns a kernel's panic into a fault.

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// skippedPackages lists those whose frames can lie between a kernel's panic and its recovery.
// A fault has the line of the first frame that is in none of them.
var skippedPackages = slices.Concat(ir.Unlocated, []string{"math/bits", "runtime", "sync/atomic", "github.com/braid-gpu/braid/internal/backend/cpu/simt"})

// faultOf describes a panic of a launch, in one of its chunks or else with a nil one. It must be called while that is unwinding.
func faultOf(panicked any, l *plan.Launch, c *plan.Chunk) *errs.Fault {
	if fault, ok := panicked.(*errs.Fault); ok { // a thread of a block has described it already
		return fault
	}
	fault := &errs.Fault{Kernel: l.Code.IR.Name, Reason: fmt.Sprint(panicked)}
	if _, ok := panicked.(runtime.Error); ok {
		fault.Reason = strings.TrimPrefix(fault.Reason, "runtime error: ")
	}
	fault.File, fault.Line = lineOfPanic()
	if c == nil {
		return l.Code.ForUser(fault)
	}
	fault.Index = c.Position()
	subject := subjectOf(fault, c)
	fault.Argument = subject.Argument
	fault.Dimension = subject.Dimension
	return l.Code.ForUser(fault)
}

// lineOfPanic returns where the user's code is on the stack. Only faultOf may call it.
func lineOfPanic() (file string, line int) {
	const ownFrames = 4 // runtime.Callers, this function, faultOf and its caller
	var callers [32]uintptr
	count := runtime.Callers(ownFrames, callers[:])
	frames := runtime.CallersFrames(callers[:count])
	for {
		frame, more := frames.Next()
		if !isSkipped(frame) {
			return path.Base(frame.File), frame.Line
		}
		if !more {
			return "", 0
		}
	}
}

func isSkipped(frame runtime.Frame) bool {
	return slices.ContainsFunc(skippedPackages, func(pkg string) bool { return strings.HasPrefix(frame.Function, pkg+".") })
}

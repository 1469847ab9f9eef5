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

// plumbing lists the packages whose frames can lie between a kernel's panic and its recovery.
var plumbing = slices.Concat(ir.Unlocated, []string{"runtime", "github.com/braid-gpu/braid/internal/backend/cpu/simt"})

// faultOf describes a panic. It must be called while that is unwinding.
func faultOf(r any, c *plan.Chunk) *errs.Fault {
	if fault, ok := r.(*errs.Fault); ok {
		return fault
	}
	k := c.Launch.Code.IR
	fault := &errs.Fault{Kernel: k.Name, Index: c.Position(), Reason: fmt.Sprint(r)}
	if _, ok := r.(runtime.Error); ok {
		fault.Reason = strings.TrimPrefix(fault.Reason, "runtime error: ")
	}
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	for more := true; more && fault.File == ""; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !slices.ContainsFunc(plumbing, func(pkg string) bool { return strings.HasPrefix(frame.Function, pkg+".") }) {
			fault.File, fault.Line = path.Base(frame.File), frame.Line
		}
	}
	subject := subjectOf(fault, c)
	fault.Argument, fault.Dimension = subject.Argument, subject.Dimension
	return fault
}

// Package errs defines the errors that package braid exports, so that every
// layer can return them.
package errs

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// The kinds of misuse and shortage.
var (
	ErrInvalid     = errors.New("invalid argument")
	ErrClosed      = errors.New("closed")
	ErrCapture     = errors.New("stream capture")
	ErrOutOfMemory = errors.New("out of memory")
	ErrStale       = errors.New("the generated code is stale")
	ErrNoGPU       = errors.New("no GPU")
)

// Invalid returns an error that matches ErrInvalid.
func Invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

// Closed returns an error that matches ErrClosed.
func Closed(what string) error { return fmt.Errorf("%s is %w", what, ErrClosed) }

// A Fault is a panic in a kernel.
type Fault struct {
	Kernel string
	File   string // without its directory
	Line   int
	Index  []int  // the kernel's indices, or its thread's global X, Y and Z; none if it runs once
	Reason string // as the Go runtime words it

	// Argument names the array parameter whose bounds an index or a slice expression
	// was outside, and Dimension is the dimension of it, counted from 0. Argument is
	// empty for other faults, and where the array is not certain.
	Argument  string
	Dimension int

	// Pass is that of the innermost loop around the kernel, counted from 1. It is 0 outside loops.
	Pass int
}

func (f *Fault) Error() string {
	text := "kernel " + f.Kernel + " panicked"
	if f.Line > 0 {
		text += fmt.Sprintf(" at %s:%d", f.File, f.Line)
	}
	if len(f.Index) > 0 {
		text += fmt.Sprint(" for index ", f.Index)
	}
	text += ": " + f.Reason
	if f.Argument != "" {
		text += fmt.Sprintf(", in dimension %d of argument %s", f.Dimension, f.Argument)
	}
	if f.Pass > 0 {
		text += fmt.Sprintf(", in pass %d of its loop", f.Pass)
	}
	return text
}

// A HostPanic is a host function that panicked or called runtime.Goexit.
type HostPanic struct {
	Value any // nil after Goexit
	Stack string
}

func (p *HostPanic) Error() string {
	if p.Value == nil {
		return "host function called runtime.Goexit"
	}
	return fmt.Sprint("host function panicked: ", p.Value)
}

// Unwrap returns the panic's value if that is an error.
func (p *HostPanic) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

// An UnsupportedError says that the driver, the device or the machine lacks a feature.
type UnsupportedError struct {
	Feature      string
	Needs, Found string
}

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("%s needs %s; found %s", e.Feature, e.Needs, e.Found)
}

// Unwrap returns errors.ErrUnsupported.
func (e *UnsupportedError) Unwrap() error { return errors.ErrUnsupported }

// NeedsGPU returns the error for a feature that was asked of the CPU.
func NeedsGPU(feature string) error {
	return &UnsupportedError{Feature: feature, Needs: "an NVIDIA GPU", Found: "the CPU"}
}

// A CompileError is CUDA C++ that did not compile.
type CompileError struct{ Log string }

// Error gives the log's first error.
func (e *CompileError) Error() string {
	lines := strings.Split(e.Log, "\n")
	first := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "error") })
	return "compiling CUDA C++: " + lines[max(first, 0)]
}

// Unwrap returns ErrInvalid.
func (e *CompileError) Unwrap() error { return ErrInvalid }

// A DriverError is a failed call of the CUDA driver.
type DriverError struct {
	Call        string
	Code        int
	Name        string
	Description string
	Log         string // the assembler's messages, if any
}

func (e *DriverError) Error() string {
	text := fmt.Sprintf("%s: %s (%s)", e.Call, e.Description, e.Name)
	if first, _, _ := strings.Cut(e.Log, "\n"); first != "" {
		text += ": " + first
	}
	return text
}

// Is matches the driver's own shortage of memory to ErrOutOfMemory.
func (e *DriverError) Is(target error) bool {
	const outOfMemory = 2 // CUDA_ERROR_OUT_OF_MEMORY
	return target == ErrOutOfMemory && e.Code == outOfMemory
}

// An Error ties another error to the line of the call that caused it.
type Error struct {
	File string
	Line int
	Op   string // the name of the op, if it has one
	Err  error
}

func (e *Error) Error() string {
	if e.Op != "" {
		return fmt.Sprintf("braid: %s: op %q: %v", fileAndLine(e.File, e.Line), e.Op, e.Err)
	}
	return fmt.Sprintf("braid: %s: %v", fileAndLine(e.File, e.Line), e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Format adds, for %+v, a compiler's whole log or a host function's stack.
func (e *Error) Format(f fmt.State, verb rune) {
	text := e.Error()
	if verb == 'v' && f.Flag('+') {
		if d, ok := errors.AsType[*DriverError](e); ok && d.Log != "" {
			text += "\n" + d.Log
		}
		if c, ok := errors.AsType[*CompileError](e); ok {
			text += "\n" + c.Log
		}
		if p, ok := errors.AsType[*HostPanic](e); ok {
			text += "\n" + p.Stack
		}
	}
	_, _ = io.WriteString(f, fmt.Sprintf(fmt.FormatString(f, verb), text))
}

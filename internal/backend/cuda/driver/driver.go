// Package driver calls libcuda directly, without cgo. It is the only package
// that knows the driver's ABI.
//
// Each constant's comment and each field's tag give its name in cuda.h, which a
// test compares it with.
//
// The driver keeps a current context for each OS thread, and goroutines move
// between threads. Every method of [Context] therefore binds its context for
// the length of the call, puts back any that another library had there, and may be used from any goroutine.
//
// A function of the driver is an [entry], and there are several ways to call one:
//
//	entry.call         needs no context; its arguments may be Go pointers
//	Context.call       the same within the context
//	Context.do         allocates nothing, so no argument may be a Go pointer
//	Context.onStream   like do, but binds the context only if the driver asks for it
//	raw                returns the driver's result code, and not an error
package driver

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/braid-gpu/braid/internal/errs"
)

// A Version is a CUDA version as the driver counts them: 12030 is 12.3.
type Version int

// Major returns 12 for 12.3.
func (v Version) Major() int { return int(v) / 1000 }

// Minor returns 3 for 12.3.
func (v Version) Minor() int { return int(v) % 1000 / 10 }

func (v Version) String() string { return fmt.Sprintf("CUDA %d.%d", v.Major(), v.Minor()) }

// Require returns an error unless the version is at least needed.
func (v Version) Require(feature string, needed Version) error {
	if v >= needed {
		return nil
	}
	return &errs.UnsupportedError{Feature: feature, Needs: "a driver for " + needed.String(), Found: v.String()}
}

// The versions that add something that Braid uses.
const (
	MinVersion             Version = 12000
	ConditionalVersion     Version = 12030 // If and While nodes
	InspectVersion         Version = 12040 // the functions of a module, and their parameters
	CooperativeBodyVersion Version = 12060 // cooperative kernels in the bodies of conditional nodes
	SwitchVersion          Version = 12080 // Switch nodes
)

// Result codes that callers tell apart.
const (
	errStubLibrary   = 34  // CUDA_ERROR_STUB_LIBRARY
	errNoDevice      = 100 // CUDA_ERROR_NO_DEVICE
	errNotReady      = 600 // CUDA_ERROR_NOT_READY
	errLaunchTimeout = 702 // CUDA_ERROR_LAUNCH_TIMEOUT
)

// An argumentBuffer has room for the arguments of any entry point. None takes more than cuLaunchKernel.
type argumentBuffer [11]uintptr

// argumentBuffers holds heap memory for the arguments of a call, which would otherwise escape.
var argumentBuffers = sync.Pool{New: func() any { return new(argumentBuffer) }}

// raw calls the entry point without allocating. The caller must keep any Go
// memory that args point to on the heap and alive.
func (e *entry) raw(args ...uintptr) int {
	buffer := argumentBuffers.Get().(*argumentBuffer)
	count := copy(buffer[:], args)
	code := int32(invoke(e.address, buffer[:count]))
	argumentBuffers.Put(buffer)
	if e.liveHandles != nil && code == 0 {
		e.liveHandles.Add(e.handlesMade)
	}
	return int(code)
}

// call is for entry points that need no context. Arguments may be Go pointers,
// converted to uintptr in the call expression.
//
//go:uintptrescapes
func (e *entry) call(args ...uintptr) error { return e.result(e.raw(args...)) }

// result turns a result code into an error, or nil for success.
func (e *entry) result(code int) error {
	if code == 0 {
		return nil
	}
	return e.failure(code)
}

func (e *entry) failure(code int) *errs.DriverError {
	description := describe(cuGetErrorString, code)
	if code == errLaunchTimeout {
		description += "; the watchdog of a GPU that drives a display ends any long kernel, and the GPU is then unusable until the process ends"
	}
	return &errs.DriverError{Call: e.name, Code: code, Name: describe(cuGetErrorName, code), Description: description}
}

// Code returns the driver's result within an error, or 0 if there is none.
func Code(err error) int {
	if failure, ok := errors.AsType[*errs.DriverError](err); ok {
		return failure.Code
	}
	return 0
}

// describe asks cuGetErrorName or cuGetErrorString for the text of a result code.
func describe(e *entry, code int) string {
	var text *byte
	if e.code(uintptr(code), uintptr(unsafe.Pointer(&text))) != 0 {
		return fmt.Sprint("error ", code)
	}
	return goString(text)
}

// code is call without the translation of its result.
//
//go:uintptrescapes
func (e *entry) code(args ...uintptr) int { return e.raw(args...) }

// cString returns a copy of s that ends with a NUL.
func cString(s string) *byte { return &append([]byte(s), 0)[0] }

// goString copies a string that ends with a NUL.
func goString(p *byte) string {
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}

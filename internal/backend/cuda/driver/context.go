package driver

// This file makes a context current for the length of a call.

import (
	"runtime"
	"sync"
	"unsafe"
)

// A Context is a device's primary context.
type Context struct {
	device Device
	handle uintptr
}

// handleBuffers holds heap memory for the driver to write a handle to.
var handleBuffers = sync.Pool{New: func() any { return new(uintptr) }}

// enter makes the context current on a locked thread. It returns the one that was, or 0.
func (c *Context) enter() (previous uintptr, code int) {
	current := handleBuffers.Get().(*uintptr)
	code = cuCtxGetCurrent.raw(uintptr(unsafe.Pointer(current)))
	previous = *current
	handleBuffers.Put(current)
	if code == 0 && previous != c.handle {
		code = cuCtxSetCurrent.raw(c.handle)
	}
	return previous, code
}

// raw is [entry.raw] within the context. A thread that had no context keeps this
// one, as it would with CUDA's own runtime, and so its next call need not set it.
func (c *Context) raw(e *entry, args ...uintptr) int {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	previous, code := c.enter()
	if code != 0 {
		return code
	}
	code = e.raw(args...)
	if previous != 0 && previous != c.handle {
		// This fails only if the other library has destroyed its context, which is no fault of the call.
		cuCtxSetCurrent.raw(previous)
	}
	return code
}

// call is [entry.call] within the context.
//
//go:uintptrescapes
func (c *Context) call(e *entry, args ...uintptr) error { return e.result(c.raw(e, args...)) }

// do is call for arguments that are not Go pointers. It does not allocate.
func (c *Context) do(e *entry, args ...uintptr) error { return e.result(c.raw(e, args...)) }

// onStream is do for the calls that must be quickest, and that change nothing
// when they fail. The driver finds their context from the stream, so the
// context is bound only if it refuses.
func (c *Context) onStream(e *entry, args ...uintptr) error {
	if e.raw(args...) == 0 {
		return nil
	}
	return c.do(e, args...)
}

// Bind calls fn on a thread where the context is current. Whatever fn does, the
// thread then has the context that it had before.
func (c *Context) Bind(fn func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	previous, code := c.enter()
	if code != 0 {
		return cuCtxSetCurrent.result(code)
	}
	defer cuCtxSetCurrent.raw(previous)
	return fn()
}

package braid

import "github.com/braid-gpu/braid/internal/errs"

// The kinds of error that need no more detail than their text. Test for them with [errors.Is].
var (
	// ErrInvalid is misuse: nil, mismatched shapes, another device's array, a cycle.
	ErrInvalid = errs.ErrInvalid
	// ErrClosed is the use of something after its Close.
	ErrClosed = errs.ErrClosed
	// ErrCapture is a call that the state of a stream capture does not allow.
	ErrCapture = errs.ErrCapture
	// ErrOutOfMemory is an allocation that does not fit. The device is still usable.
	ErrOutOfMemory = errs.ErrOutOfMemory
	// ErrStale says that a kernel has changed since braid gen compiled it.
	ErrStale = errs.ErrStale
	// ErrNoGPU says that there is no NVIDIA driver, or no such GPU.
	ErrNoGPU = errs.ErrNoGPU
)

type (
	// An Error wraps Err with the File and Line of the call that caused it,
	// and the name of the Op if [Op.Named] gave it one.
	// Formatting it with %+v adds any driver log or goroutine stack.
	Error = errs.Error

	// A Fault is a panic in a kernel. It holds the Kernel's name, the File and
	// Line of the panic, the Index that the kernel was running for, and the
	// Reason as Go words it. For an index or a slice bound that is out of range,
	// Argument names the parameter and Dimension counts from 0; Argument is empty
	// if that is not certain. Pass is that of the innermost loop around the kernel,
	// counted from 1, or 0 outside loops.
	Fault = errs.Fault

	// A HostPanic holds the Value and Stack of a host function that panicked.
	// Value is nil if it called runtime.Goexit.
	HostPanic = errs.HostPanic

	// An UnsupportedError names a Feature, what it Needs, and what was Found. It
	// matches [errors.ErrUnsupported].
	UnsupportedError = errs.UnsupportedError

	// A MissingEdge is what [Graph.Check] finds: a First and a Second access that
	// no path orders, and the Memory that they share. It matches [ErrInvalid].
	MissingEdge = errs.MissingEdge

	// An Access is one side of a [MissingEdge]: the Task, the name of its Op, the
	// File and Line that added it, and whether it Writes.
	Access = errs.Access

	// A Race is the error of an op whose Kernel has two indices that are sure to use the
	// same Memory: the First writes it, and the Second reads or writes it. It matches [ErrInvalid].
	Race = errs.Race

	// An IndexAccess is one side of a [Race]: the kernel's Index, the Argument and its
	// Element, the File and Line of the access, and whether it Writes.
	IndexAccess = errs.IndexAccess

	// A DriverError holds a failed Call of the CUDA driver, with its result's
	// Code, Name and Description, and any assembler Log.
	DriverError = errs.DriverError
)

var errNilContext = errs.Invalid("the context is nil")

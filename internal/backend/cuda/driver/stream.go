package driver

import "unsafe"

// Handles of the driver's objects.
type (
	Stream uintptr
	Event  uintptr
)

const (
	streamNonBlocking  = 1 // CU_STREAM_NON_BLOCKING
	eventBlockingSync  = 1 // CU_EVENT_BLOCKING_SYNC
	eventDisableTiming = 2 // CU_EVENT_DISABLE_TIMING
)

// Priorities returns the range of stream priorities. The greatest is the lower number.
func (c *Context) Priorities() (least, greatest int, err error) {
	var low, high int32
	err = c.call(cuCtxGetStreamPriorityRange, uintptr(unsafe.Pointer(&low)), uintptr(unsafe.Pointer(&high)))
	return int(low), int(high), err
}

// NewStream returns a stream that does not synchronise with the legacy stream.
func (c *Context) NewStream(priority int) (s Stream, err error) {
	err = c.call(cuStreamCreateWithPriority, uintptr(unsafe.Pointer(&s)), streamNonBlocking, uintptr(priority))
	return s, err
}

// DestroyStream takes effect once the stream's work ends.
func (c *Context) DestroyStream(s Stream) error { return c.do(cuStreamDestroy, uintptr(s)) }

// Busy reports whether the stream has unfinished work. A failed stream has none.
func (c *Context) Busy(s Stream) bool { return c.raw(cuStreamQuery, uintptr(s)) == errNotReady }

// Sync spins until the stream's work ends.
func (c *Context) Sync(s Stream) error { return c.do(cuStreamSynchronize, uintptr(s)) }

// NewEvent returns an event without timing. Waiting for it either sleeps or spins.
func (c *Context) NewEvent(sleeps bool) (e Event, err error) {
	flags := uintptr(eventDisableTiming)
	if sleeps {
		flags |= eventBlockingSync
	}
	err = c.call(cuEventCreate, uintptr(unsafe.Pointer(&e)), flags)
	return e, err
}

// DestroyEvent undoes NewEvent.
func (c *Context) DestroyEvent(e Event) error { return c.do(cuEventDestroy, uintptr(e)) }

// Await uses an event to wait for the work that is now in a stream.
func (c *Context) Await(e Event, s Stream) error {
	if err := c.do(cuEventRecord, uintptr(e), uintptr(s)); err != nil {
		return err
	}
	return c.AwaitRecorded(e)
}

// AwaitRecorded waits for the work that came before the latest record of an event.
func (c *Context) AwaitRecorded(e Event) error { return c.do(cuEventSynchronize, uintptr(e)) }

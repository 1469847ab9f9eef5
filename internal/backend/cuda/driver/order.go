package driver

// This file orders one stream after another, on the device.

var (
	cuEventQuery      = declare("cuEventQuery", 2000)
	cuStreamWaitEvent = declare("cuStreamWaitEvent", 3020)
)

// Record makes an event stand for the work that is now in a stream.
func (c *Context) Record(e Event, s Stream) error {
	return c.onStream(cuEventRecord, uintptr(e), uintptr(s))
}

// Follow holds a stream's later work until that of the event's latest record has ended.
func (c *Context) Follow(s Stream, e Event) error {
	return c.onStream(cuStreamWaitEvent, uintptr(s), uintptr(e), 0)
}

// Reached reports whether the work of the event's latest record has ended.
func (c *Context) Reached(e Event) (bool, error) {
	code := c.raw(cuEventQuery, uintptr(e))
	if code == errNotReady {
		return false, nil
	}
	return true, cuEventQuery.result(code)
}

package driver

// This file gives the assembler's working memory back to the system.
//
// Assembling even a small kernel takes some 13 MB from the C allocator. glibc has a separate
// store for each thread, and keeps what is freed there. Goroutines wander over all the threads
// of a process, so a service would grow by that much for each thread that ever met a new kernel.

import (
	"sync"
	"time"
)

// trimInterval is how often memory is given back while kernels are assembled without a break.
const trimInterval = time.Second

// mallocTrim is glibc's. Its address stays 0 with other C libraries, which have no such stores.
var mallocTrim = &entry{name: "malloc_trim"}

var assembling struct {
	sync.Mutex
	calls   int // in progress
	trimmed time.Time
}

// Assembling makes a call in which the driver may run its assembler. When the last of
// several such calls has returned, the process no longer holds the memory of any.
func Assembling(call func() error) error {
	assembling.Lock()
	assembling.calls++
	assembling.Unlock()

	err := call()

	assembling.Lock()
	assembling.calls--
	isDue := assembling.calls == 0 || time.Since(assembling.trimmed) >= trimInterval
	if isDue {
		assembling.trimmed = time.Now()
	}
	assembling.Unlock()

	if isDue && mallocTrim.address != 0 {
		mallocTrim.raw(0)
	}
	return err
}

package cuda

// This file gives the assembler's working memory back to the system.
//
// Assembling even a small kernel takes some 13 MB from the C allocator. glibc has a separate
// store for each thread, and keeps what is freed there. Goroutines wander over all the threads
// of a process, so a service would grow by that much for each thread that ever met a new kernel.

import (
	"sync"
	"time"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
)

// trimInterval is how often memory is given back while kernels are assembled without a break.
const trimInterval = time.Second

// assembling is shared by all devices, as the C allocator is.
var assembling struct {
	sync.Mutex
	calls   int       // in progress
	trimmed time.Time // when memory was last given back
}

// withAssembler makes a call in which the driver may run its assembler. When the last of
// several such calls has returned, the process no longer holds the memory of any.
func withAssembler(call func() error) error {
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

	if isDue {
		driver.TrimHeap()
	}
	return err
}

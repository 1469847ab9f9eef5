package cuda

import (
	"cmp"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/plan"
)

// A Stream is a CUstream, or a cudaStream_t.
type Stream uintptr

// A Pointer is an address in device memory.
type Pointer uint64

// Call returns an op whose work a library puts in a stream. The name is for
// errors, pictures and traces. The function gets the address of each array, and
// runs on a thread where the GPU's primary context is current. A device runs one
// such function at a time, so they can share a library's handle.
//
// In a graph, a branch or a loop, the stream captures the work instead of running
// it, and what it captured is replayed. So fn must enqueue the same work whenever it
// is called, on that stream only, and it must not wait for the stream, allocate
// from it, or keep it or the addresses. Nor may it call Braid.
//
// An error from fn, a panic or a Goexit fails the work.
func Call(name string, fn func(s Stream, arrays []Pointer) error, arrays ...Operand) braid.Op {
	name = cmp.Or(name, "cuda.Call")
	if fn == nil {
		return opOf(nil, errNilFunc)
	}
	args, err := resolveAll(name, arrays)
	enqueue := func(stream uintptr, addresses []uint64) error {
		pointers := make([]Pointer, len(addresses))
		for i, address := range addresses {
			pointers[i] = Pointer(address)
		}
		return fn(Stream(stream), pointers)
	}
	return opOf(&plan.Foreign{Name: name, Args: args, Enqueue: enqueue}, err)
}

//go:build linux

// Package standin takes the place of NVIDIA's driver in tests. It needs no GPU, can
// claim any version and attributes, and keeps a log of what it is asked to do.
//
// It refuses what a real driver of that version would. What a real one would answer
// with a hang or a crash, such as unloading a module that is in use, fails the test,
// and so does a handle that is left at the end.
//
// It copies and clears memory, but runs no kernel. A stream's work is done as late as
// possible, only when something waits for it, so that a missing wait shows.
//
//	d := standin.Install(t, standin.Config{Version: 12040})
//	dev, err := braid.Open("cuda")
//	…
//	if d.Calls("cuGraphKernelNodeSetAttribute") > 0 { … }
package standin

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
)

// Attributes are a GPU's answers to cuDeviceGetAttribute.
type Attributes = map[driver.Attribute]int

// A Config describes a driver and its one GPU. The zero value is an H100 with a driver for CUDA 13.0.
type Config struct {
	Version    driver.Version
	Attributes Attributes // those that differ from an H100's
	Memory     int64      // in bytes
	// Reclaimable is the part of Memory that can be allocated, but is not reported as free.
	Reclaimable int64
	// NoCompiler leaves out the library that assembles PTX.
	NoCompiler bool
	// LoaderError, unless empty, is the message with which the driver fails to load.
	LoaderError string
}

// A Driver is an installed stand-in.
type Driver struct {
	config Config
	names  []string // of its functions; an address is 1 more than a position

	mu       sync.Mutex
	vacated  sync.Cond
	occupied bool
	calls    map[string]int
	failures map[string][]Result
	misuses  []string
	launches []Launch
	graphs   []*Graph
	watcher  func(Sight) // may be nil

	objects    map[uintptr]object // by handle
	lastHandle uintptr
	retained   int
	current    map[int]uintptr // contexts, by thread
	memory     memory
}

// An object is what a handle stands for.
type object interface{ kind() string }

// Install makes Braid use a stand-in until the test ends, when every device must have been closed.
func Install(t testing.TB, config Config) *Driver {
	t.Setenv("BRAID_CUDA_PRETEND", "")
	config.Version = cmp.Or(config.Version, 13000)
	config.Memory = cmp.Or(config.Memory, 80<<30)
	d := &Driver{
		config:   config,
		names:    slices.Sorted(maps.Keys(functions)),
		calls:    map[string]int{},
		failures: map[string][]Result{},
		objects:  map[uintptr]object{},
		current:  map[int]uintptr{},
	}
	d.vacated.L = &d.mu
	undo := driver.Substitute(func() (driver.Library, error) {
		if config.LoaderError != "" {
			return driver.Library{}, errors.New(config.LoaderError)
		}
		return driver.Library{Symbol: d.symbol, Call: d.call}, nil
	})
	t.Cleanup(func() {
		undo()
		for _, misuse := range d.TakeMisuses() {
			t.Errorf("the driver was misused: %s", misuse)
		}
		if left := d.Handles(); len(left) > 0 {
			t.Errorf("handles were leaked: %v", left)
		}
	})
	return d
}

// Calls returns how often a function has been called.
func (d *Driver) Calls(name string) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.calls[name]
}

// Fail makes the next calls of a function give these results. One that is Success lets its call through.
func (d *Driver) Fail(name string, results ...Result) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failures[name] = results
}

// Handles returns how many objects there are of each kind that has any.
func (d *Driver) Handles() map[string]int {
	d.mu.Lock()
	defer d.mu.Unlock()
	counts := map[string]int{}
	for _, o := range d.objects {
		if o.kind() != "" {
			counts[o.kind()]++
		}
	}
	for _, a := range d.memory.allocations {
		if !a.foreign {
			counts["allocation"]++
		}
	}
	if d.retained != 0 {
		counts["context"] = d.retained
	}
	return counts
}

// TakeMisuses returns the mistakes that a real driver would not have reported, and forgets them.
func (d *Driver) TakeMisuses() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	misuses := slices.Compact(d.misuses)
	d.misuses = nil
	return misuses
}

func (d *Driver) misuse(format string, values ...any) {
	d.misuses = append(d.misuses, fmt.Sprintf(format, values...))
}

// symbol knows each function by its plain name, but for the one that finds the others.
func (d *Driver) symbol(name string) uintptr {
	if name == "cuGetProcAddress_v2" {
		name = "cuGetProcAddress"
	}
	if f, ok := functions[name]; !ok || f.since > d.config.Version {
		return 0
	}
	return uintptr(slices.Index(d.names, name) + 1)
}

func (d *Driver) call(address uintptr, arguments []uintptr) uintptr {
	if address == 0 {
		panic("standin: a function was called that this driver does not have")
	}
	name := d.names[address-1]
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls[name]++
	if results := d.failures[name]; len(results) > 0 {
		d.failures[name] = results[1:]
		if results[0] != Success {
			return uintptr(results[0])
		}
	}
	f := functions[name]
	if f.needsContext && d.currentContext() != primaryContext {
		return uintptr(InvalidContext)
	}
	return uintptr(d.perform(name, f, arguments))
}

// A badHandle is the panic with which a lookup ends its call.
type badHandle uintptr

func (d *Driver) perform(name string, f function, arguments args) (result Result) {
	defer func() {
		cause := recover()
		if handle, ok := cause.(badHandle); ok {
			d.misuse("%s was given the handle %#x, which is stale or of another kind", name, uintptr(handle))
			result = InvalidHandle
		} else if cause != nil {
			panic(cause)
		}
	}()
	return f.call(d, arguments)
}

// add gives an object a handle that no other has had.
func (d *Driver) add(o object) uintptr {
	d.lastHandle++
	d.objects[d.lastHandle] = o
	return d.lastHandle
}

func find[T object](d *Driver, handle uintptr) T {
	o, ok := d.objects[handle].(T)
	if !ok {
		panic(badHandle(handle))
	}
	return o
}

// destroy implements a function whose one argument is the handle of a T that needs no more than forgetting.
func destroy[T object](d *Driver, a args) Result {
	find[T](d, a[0])
	delete(d.objects, a[0])
	return Success
}

// args are those of a call.
type args []uintptr

// at returns the caller's memory that an argument points to.
func at[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// give stores a call's output.
func give[T any](address uintptr, value T) Result {
	*at[T](address) = value
	return Success
}

func sliceAt[T any](address, length uintptr) []T { return unsafe.Slice(at[T](address), length) }

func stringAt(address uintptr) string {
	length := uintptr(0)
	for *at[byte](address + length) != 0 {
		length++
	}
	return string(sliceAt[byte](address, length))
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

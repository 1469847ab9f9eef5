package driver

// This file loads the driver and finds its entry points.

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"unsafe"

	"github.com/braid-gpu/braid/internal/errs"
)

const libraryName = "libcuda.so.1"

// A Library is the driver's shared object, or a test's stand-in for it.
type Library struct {
	// Symbol returns the address of a function that it or a library that it needs exports, or 0.
	Symbol func(name string) uintptr
	// Call calls the function at an address.
	Call func(address uintptr, args []uintptr) uintptr
}

var (
	loaded = loadOnce(openLibrary)

	// Loading sets these.
	invoke    func(address uintptr, args []uintptr) uintptr
	pretended pretence
)

// Init loads the driver once and returns its version. The error matches
// [errs.ErrNoGPU] only if there is no driver or it has no device.
func Init() (Version, error) { return loaded() }

// Substitute makes the next Init load another library, for tests, and returns the
// function that undoes that. No GPU may be open at either moment.
func Substitute(open func() (Library, error)) (undo func()) {
	loaded = loadOnce(open)
	return func() { loaded = loadOnce(openLibrary) }
}

func loadOnce(open func() (Library, error)) func() (Version, error) {
	return sync.OnceValues(func() (Version, error) {
		library, err := open()
		switch {
		case err == nil:
			return start(library)
		case errors.Is(err, errs.ErrNoGPU):
			return 0, err
		case isAbsent(err.Error()):
			return 0, fmt.Errorf("%w: the NVIDIA driver is not installed (%w)", errs.ErrNoGPU, err)
		}
		return 0, fmt.Errorf("loading the NVIDIA driver: %w", err)
	})
}

// isAbsent reports whether a loader's message says that the driver itself was not
// found. If one of the driver's own dependencies is missing, the message starts with that.
func isAbsent(message string) bool {
	const (
		glibc = libraryName + ": cannot open shared object file"
		musl  = "Error loading shared library " + libraryName + ": No such file or directory"
	)
	return strings.HasPrefix(message, glibc) || strings.HasPrefix(message, musl)
}

// start initialises a library that has just been opened.
func start(library Library) (Version, error) {
	var err error
	pretended, err = parsePretence(os.Getenv(pretenceVariable))
	if err != nil {
		return 0, err
	}
	invoke = library.Call
	for _, e := range []*entry{cuInit, cuDriverGetVersion, cuGetErrorName, cuGetErrorString} {
		e.address = library.Symbol(e.name)
		if e.address == 0 {
			return 0, fmt.Errorf("the NVIDIA driver lacks %s", e.name)
		}
	}
	err = cuInit.call(0)
	if code := Code(err); code == errNoDevice || code == errStubLibrary {
		return 0, fmt.Errorf("%w: %w", errs.ErrNoGPU, err)
	}
	if err != nil {
		return 0, err
	}
	var number int32
	if err := cuDriverGetVersion.call(uintptr(unsafe.Pointer(&number))); err != nil {
		return 0, err
	}
	version := pretended.limit(Version(number))
	if err := version.Require("Braid", MinVersion); err != nil {
		return 0, err
	}
	mallocTrim.address = library.Symbol(mallocTrim.name)
	cuGetProcAddress.address = library.Symbol("cuGetProcAddress_v2")
	return version, resolve(version)
}

// resolve leaves out the entry points that are newer than the driver. Their callers check its version.
func resolve(version Version) error {
	for _, e := range entries {
		if e.version > version {
			e.address = 0
			continue
		}
		var address uintptr
		err := cuGetProcAddress.call(uintptr(unsafe.Pointer(cString(e.name))), uintptr(unsafe.Pointer(&address)), uintptr(e.version), 0, 0)
		if err != nil {
			return err
		}
		if address == 0 {
			return fmt.Errorf("the NVIDIA driver lacks %s of %v", e.name, e.version)
		}
		e.address = address
	}
	return nil
}

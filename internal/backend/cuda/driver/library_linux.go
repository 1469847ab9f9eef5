//go:build !nocuda

package driver

import (
	"runtime"

	"github.com/ebitengine/purego"
)

func openLibrary() (Library, error) {
	runtime.LockOSThread() // the loader keeps its message in the thread
	defer runtime.UnlockOSThread()
	handle, err := purego.Dlopen(libraryName, purego.RTLD_NOW)
	if err != nil {
		return Library{}, err
	}
	symbol := func(name string) uintptr {
		address, _ := purego.Dlsym(handle, name)
		return address
	}
	return Library{Symbol: symbol, Call: syscall}, nil
}

func syscall(address uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}

package driver

// This file assembles and loads code.

import (
	"errors"
	"unsafe"

	"github.com/braid-gpu/braid/internal/errs"
)

// Handles of loaded code.
type (
	Module   uintptr
	Function uintptr
)

const (
	jitErrorLogBuffer = 5  // CU_JIT_ERROR_LOG_BUFFER
	jitErrorLogSize   = 6  // CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES
	jitLineInfo       = 13 // CU_JIT_GENERATE_LINE_INFO

	errAssemblerMissing  = 221 // CUDA_ERROR_JIT_COMPILER_NOT_FOUND
	errAssemblerDisabled = 223 // CUDA_ERROR_JIT_COMPILATION_DISABLED
)

// jitOptions is what the assembler is told, and the memory for its messages.
type jitOptions struct {
	names  [3]int32
	values struct {
		log               *byte
		logSize, lineInfo uintptr
	}
}

func newJITOptions(logBytes int) *jitOptions {
	o := &jitOptions{names: [...]int32{jitErrorLogBuffer, jitErrorLogSize, jitLineInfo}}
	o.values.log = &make([]byte, logBytes+1)[0]
	o.values.logSize = uintptr(logBytes)
	o.values.lineInfo = 1
	return o
}

// explain adds the assembler's log to an error, or says that there is no assembler.
func (o *jitOptions) explain(err error) error {
	failure, ok := errors.AsType[*errs.DriverError](err)
	if !ok {
		return err
	}
	const feature = "compiling kernels"
	switch failure.Code {
	case errAssemblerMissing:
		return &errs.UnsupportedError{Feature: feature, Needs: "the NVIDIA driver's PTX compiler, libnvidia-ptxjitcompiler.so.1", Found: "a driver without it"}
	case errAssemblerDisabled:
		return &errs.UnsupportedError{Feature: feature, Needs: "the NVIDIA driver's PTX compiler", Found: "it switched off, as by CUDA_DISABLE_PTX_JIT"}
	}
	failure.Log = goString(o.values.log)
	return err
}

// LoadModule loads a cubin or a fatbin, or assembles PTX. An error carries the assembler's log.
func (c *Context) LoadModule(image string) (m Module, err error) {
	o := newJITOptions(16 << 10)
	err = c.call(cuModuleLoadDataEx, uintptr(unsafe.Pointer(&m)), uintptr(unsafe.Pointer(cString(image))),
		uintptr(len(o.names)), uintptr(unsafe.Pointer(&o.names)), uintptr(unsafe.Pointer(&o.values)))
	return m, o.explain(err)
}

// UnloadModule undoes LoadModule.
func (c *Context) UnloadModule(m Module) error { return c.do(cuModuleUnload, uintptr(m)) }

// An Assembly is machine code that need not be on the GPU yet. The driver calls it a library.
type Assembly struct {
	handle  uintptr
	options *jitOptions // kept, since the driver may put off its work until the code is loaded
}

// Assemble turns PTX into machine code. Unlike LoadModule it does not wait for the
// GPU or hold up other calls, and many goroutines can assemble side by side.
func (c *Context) Assemble(text string) (*Assembly, error) {
	o := newJITOptions(2 << 10)
	var handle uintptr
	err := c.call(cuLibraryLoadData, uintptr(unsafe.Pointer(&handle)), uintptr(unsafe.Pointer(cString(text))),
		uintptr(unsafe.Pointer(&o.names)), uintptr(unsafe.Pointer(&o.values)), uintptr(len(o.names)), 0, 0, 0)
	if err != nil {
		return nil, o.explain(err)
	}
	return &Assembly{handle, o}, nil
}

// LoadAssembly puts machine code on the GPU. The module belongs to the assembly.
func (c *Context) LoadAssembly(a *Assembly) (m Module, err error) {
	err = c.call(cuLibraryGetModule, uintptr(unsafe.Pointer(&m)), a.handle)
	return m, a.options.explain(err)
}

// DestroyAssembly undoes Assemble and LoadAssembly.
func (c *Context) DestroyAssembly(a *Assembly) error { return c.do(cuLibraryUnload, a.handle) }

// Function finds an entry point of a module.
func (c *Context) Function(m Module, name string) (f Function, err error) {
	err = c.call(cuModuleGetFunction, uintptr(unsafe.Pointer(&f)), uintptr(m), uintptr(unsafe.Pointer(cString(name))))
	return f, err
}

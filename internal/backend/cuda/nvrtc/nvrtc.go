// Package nvrtc compiles CUDA C++ with NVIDIA's run-time compiler, which it loads when first needed.
package nvrtc

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/braid-gpu/braid/internal/errs"
)

// A library holds the functions of nvrtc.h that are used. Each but errorString returns an nvrtcResult.
type library struct {
	create                      func(program *uintptr, source, name string, headers int32, texts, names uintptr) int32
	compile                     func(program uintptr, count int32, options []*byte) int32
	destroy                     func(program *uintptr) int32
	logSize, cubinSize, ptxSize func(program uintptr, size *uintptr) int32
	log, cubin, ptx             func(program uintptr, into []byte) int32
	archCount                   func(count *int32) int32
	archs                       func(into []int32) int32
	errorString                 func(result int32) string
}

// These values of nvrtcResult blame the user's source or options.
const (
	invalidOption    = 5
	compilationError = 6
)

// Check returns an error unless an NVRTC that serves the target is installed.
func Check(target Target) error {
	_, err := choose(target, load)
	return err
}

// Compile returns a cubin or PTX that the target's driver can load.
func Compile(target Target, source string, options []string) ([]byte, error) {
	if strings.ContainsRune(source+strings.Join(options, ""), 0) {
		return nil, errs.Invalid("the source or an option has a NUL byte")
	}
	chosen, err := choose(target, load)
	if err != nil {
		return nil, err
	}
	return chosen.build(source, options)
}

// build compiles source with the chosen library.
func (c choice) build(source string, options []string) ([]byte, error) {
	var program uintptr
	if err := c.check(c.create(&program, source, "source.cu", 0, 0, 0)); err != nil {
		return nil, err
	}
	defer c.destroy(&program)

	pointers := []*byte{cString(c.architectureOption())}
	for _, option := range options {
		pointers = append(pointers, cString(option))
	}
	result := c.compile(program, int32(len(pointers)), pointers)
	runtime.KeepAlive(pointers)
	if result != 0 {
		return nil, c.compileFailure(program, result)
	}

	image, err := c.output(program)
	if err == nil && len(image) == 0 {
		err = errs.Invalid("the options %q make NVRTC produce no machine code", options)
	}
	return image, err
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

// architectureOption asks for PTX or for machine code, by the name that it gives the GPU.
func (c choice) architectureOption() string {
	if c.makesPTX {
		return fmt.Sprint("--gpu-architecture=compute_", c.architecture)
	}
	return fmt.Sprint("--gpu-architecture=sm_", c.architecture)
}

// output returns what a program was compiled to.
func (c choice) output(program uintptr) ([]byte, error) {
	if c.makesPTX {
		return c.read(program, c.ptxSize, c.ptx)
	}
	return c.read(program, c.cubinSize, c.cubin)
}

// compileFailure returns the error for a program that did not compile, with the compiler's log.
func (l *library) compileFailure(program uintptr, result int32) error {
	log, err := l.read(program, l.logSize, l.log)
	if err != nil {
		return err
	}
	text := strings.TrimSpace(strings.TrimRight(string(log), "\x00"))
	if result == compilationError || result == invalidOption {
		return &errs.CompileError{Log: text}
	}
	return fmt.Errorf("%w: %s", l.check(result), text)
}

// read fetches a log or an output, by the pair of functions that give its size and its bytes.
func (l *library) read(program uintptr, size func(uintptr, *uintptr) int32, get func(uintptr, []byte) int32) ([]byte, error) {
	var n uintptr
	if err := l.check(size(program, &n)); err != nil || n == 0 {
		return nil, err
	}
	data := make([]byte, n)
	return data, l.check(get(program, data))
}

func (l *library) check(result int32) error {
	if result == 0 {
		return nil
	}
	return fmt.Errorf("NVRTC failed with %s", l.errorString(result))
}

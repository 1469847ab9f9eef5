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

func (c choice) build(source string, options []string) ([]byte, error) {
	l := c.library
	arch, outputSize, output := fmt.Sprint("sm_", c.architecture), l.cubinSize, l.cubin
	if c.makesPTX {
		arch, outputSize, output = fmt.Sprint("compute_", c.architecture), l.ptxSize, l.ptx
	}
	var program uintptr
	if err := l.check(l.create(&program, source, "source.cu", 0, 0, 0)); err != nil {
		return nil, err
	}
	defer l.destroy(&program)

	var pointers []*byte
	for _, option := range append([]string{"--gpu-architecture=" + arch}, options...) {
		pointers = append(pointers, &append([]byte(option), 0)[0])
	}
	result := l.compile(program, int32(len(pointers)), pointers)
	runtime.KeepAlive(pointers)
	if result != 0 {
		log, err := l.read(program, l.logSize, l.log)
		if err != nil {
			return nil, err
		}
		text := strings.TrimSpace(strings.TrimRight(string(log), "\x00"))
		if result == compilationError || result == invalidOption {
			return nil, &errs.CompileError{Log: text}
		}
		return nil, fmt.Errorf("%w: %s", l.check(result), text)
	}
	image, err := l.read(program, outputSize, output)
	if err == nil && len(image) == 0 {
		err = errs.Invalid("the options %q make NVRTC produce no machine code", options)
	}
	return image, err
}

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

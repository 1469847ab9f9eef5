package nvrtc

// This file picks an NVRTC, and what to ask of it.
//
// A driver loads the code of its own major version and of earlier ones. Each NVRTC
// knows only some GPUs: none that came after it, and 13 has dropped those before sm_75.
// A GPU that none knows gets PTX for an older one, which the driver then compiles.

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/braid-gpu/braid/internal/errs"
)

// A Target is a GPU and its driver.
type Target struct {
	DriverMajor  int // 13 for CUDA 13.0
	Architecture int // 90 for sm_90
}

// A choice is how to compile for a target.
type choice struct {
	*library
	architecture int
	makesPTX     bool
}

const oldestMajor = 11

func fileOf(major int) string {
	if major == oldestMajor {
		return "libnvrtc.so.11.2" // the name of every release from 11.2 on
	}
	return fmt.Sprint("libnvrtc.so.", major)
}

var loaded sync.Map // *library by file name

func load(file string) (*library, error) {
	if l, ok := loaded.Load(file); ok {
		return l.(*library), nil
	}
	l, err := open(file)
	if err == nil {
		loaded.Store(file, l)
	}
	return l, err
}

// choose prefers machine code to PTX, and then the newest library.
func choose(target Target, load func(file string) (*library, error)) (choice, error) {
	var (
		viaPTX  choice
		reasons []string
	)
	for major := target.DriverMajor; major >= oldestMajor; major-- {
		l, err := load(fileOf(major))
		if err != nil {
			reasons = append(reasons, err.Error())
			continue
		}
		known, err := l.architectures()
		if err != nil {
			return choice{}, err
		}
		if slices.Contains(known, target.Architecture) {
			return choice{library: l, architecture: target.Architecture}, nil
		}
		for _, architecture := range known {
			if viaPTX.architecture < architecture && architecture < target.Architecture {
				viaPTX = choice{library: l, architecture: architecture, makesPTX: true}
			}
		}
		reasons = append(reasons, fmt.Sprintf("%s has dropped sm_%d", fileOf(major), target.Architecture))
	}
	if viaPTX.library != nil {
		return viaPTX, nil
	}
	return choice{}, &errs.UnsupportedError{
		Feature: "compiling CUDA C++",
		Needs: fmt.Sprintf("an NVRTC of CUDA %d or earlier that knows sm_%d, from the CUDA toolkit or conda-forge's cuda-nvrtc, with its folder in LD_LIBRARY_PATH",
			target.DriverMajor, target.Architecture),
		Found: "none (" + strings.Join(reasons, "; ") + ")",
	}
}

// architectures returns those of the GPUs that the library knows.
func (l *library) architectures() ([]int, error) {
	var count int32
	if err := l.check(l.archCount(&count)); err != nil {
		return nil, err
	}
	numbers := make([]int32, count)
	if err := l.check(l.archs(numbers)); err != nil {
		return nil, err
	}
	known := make([]int, count)
	for i, number := range numbers {
		known[i] = int(number)
	}
	return known, nil
}

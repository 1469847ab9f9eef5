package nvrtc

import (
	"errors"
	"strings"
	"testing"
	"unsafe"

	"github.com/braid-gpu/braid/internal/errs"
)

func goString(p *byte) (s string) {
	for ; *p != 0; p = (*byte)(unsafe.Add(unsafe.Pointer(p), 1)) {
		s += string(rune(*p))
	}
	return s
}

// standIn returns a library that knows some GPUs. Its output is its name, the kind of code and the first option.
func standIn(name string, known ...int32) *library {
	var option string
	output := func(kind string) (func(uintptr, *uintptr) int32, func(uintptr, []byte) int32) {
		text := func() string { return name + " " + kind + " " + option }
		size := func(_ uintptr, size *uintptr) int32 { *size = uintptr(len(text())); return 0 }
		get := func(_ uintptr, into []byte) int32 { copy(into, text()); return 0 }
		return size, get
	}
	l := &library{
		create:    func(*uintptr, string, string, int32, uintptr, uintptr) int32 { return 0 },
		compile:   func(_ uintptr, _ int32, options []*byte) int32 { option = goString(options[0]); return 0 },
		destroy:   func(*uintptr) int32 { return 0 },
		archCount: func(count *int32) int32 { *count = int32(len(known)); return 0 },
		archs:     func(into []int32) int32 { copy(into, known); return 0 },
	}
	l.cubinSize, l.cubin = output("cubin")
	l.ptxSize, l.ptx = output("ptx")
	return l
}

func TestTheLibraryAndItsOutputSuitTheGPU(t *testing.T) {
	twelve, thirteen := standIn("12", 50, 70, 75, 80, 90), standIn("13", 75, 80, 90, 100, 120)
	both := map[string]*library{"libnvrtc.so.12": twelve, "libnvrtc.so.13": thirteen}
	onlyOld := map[string]*library{"libnvrtc.so.12": twelve}
	onlyNew := map[string]*library{"libnvrtc.so.13": thirteen}
	for name, c := range map[string]struct {
		installed     map[string]*library
		target        Target
		want, refusal string
	}{
		"the newest":            {installed: both, target: Target{13, 90}, want: "13 cubin --gpu-architecture=sm_90"},
		"older than the driver": {installed: onlyOld, target: Target{13, 90}, want: "12 cubin --gpu-architecture=sm_90"},
		"a dropped GPU":         {installed: both, target: Target{13, 70}, want: "12 cubin --gpu-architecture=sm_70"},
		"a GPU that is too new": {installed: onlyOld, target: Target{13, 120}, want: "12 ptx --gpu-architecture=compute_90"},
		"a GPU between two":     {installed: both, target: Target{13, 110}, want: "13 ptx --gpu-architecture=compute_100"},
		"only dropped":          {installed: onlyNew, target: Target{13, 70}, refusal: "libnvrtc.so.13 has dropped sm_70"},
		"newer than the driver": {installed: onlyNew, target: Target{12, 90}, refusal: "CUDA 12 or earlier"},
		"none":                  {target: Target{13, 90}, refusal: "LD_LIBRARY_PATH; found none (no libnvrtc.so.13; no libnvrtc.so.12"},
	} {
		t.Run(name, func(t *testing.T) {
			chosen, err := choose(c.target, func(file string) (*library, error) {
				if c.installed[file] == nil {
					return nil, errors.New("no " + file)
				}
				return c.installed[file], nil
			})
			if c.refusal != "" {
				if _, ok := errors.AsType[*errs.UnsupportedError](err); !ok || !strings.Contains(err.Error(), c.refusal) {
					t.Fatalf("got error %v, want an UnsupportedError that says %q", err, c.refusal)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if image, err := chosen.build("", nil); err != nil || string(image) != c.want {
				t.Errorf("got %q and error %v, want %q", image, err, c.want)
			}
		})
	}
}

package nvrtc

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/errs"
)

func compile(t *testing.T, source string, options ...string) ([]byte, error) {
	cubin, err := Compile(Target{DriverMajor: 13, Architecture: 90}, source, options)
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	return cubin, err
}

func TestCompileTakesOptions(t *testing.T) {
	cubin, err := compile(t, `extern "C" __global__ void NAME(int *p) { *p = 1; }`, "-DNAME=renamed")
	if err != nil || !bytes.HasPrefix(cubin, []byte("\x7fELF")) || !bytes.Contains(cubin, []byte(".text.renamed")) {
		t.Fatalf("got %d bytes and error %v, want a cubin with the kernel renamed", len(cubin), err)
	}
}

func TestAnErrorIsOneLineAndKeepsItsLog(t *testing.T) {
	_, err := compile(t, "#warning early\n__global__ void k() {\n first = 1;\n second = 2;\n}")
	err = errs.Caller().Wrap(err)
	if _, ok := errors.AsType[*errs.CompileError](err); !ok || !errors.Is(err, errs.ErrInvalid) {
		t.Fatalf("got error %v, want a CompileError", err)
	}
	if text := err.Error(); !strings.Contains(text, `source.cu(3): error: identifier "first"`) || strings.Contains(text, "\n") {
		t.Errorf("the message is %q, want one line with the first error", text)
	}
	if whole := fmt.Sprintf("%+v", err); !strings.Contains(whole, `"second"`) {
		t.Errorf("%%+v gives %q, without the second error", whole)
	}
}

func TestBadOptions(t *testing.T) {
	for _, option := range []string{"--no-such-option", "-dlto", "a\x00b"} {
		if _, err := compile(t, "__global__ void k() {}", option); !errors.Is(err, errs.ErrInvalid) {
			t.Errorf("option %q gives %v, want ErrInvalid", option, err)
		}
	}
}

func TestAnUnknownGPUGetsPTX(t *testing.T) {
	text, err := Compile(Target{DriverMajor: 13, Architecture: 990}, `extern "C" __global__ void k() {}`, nil)
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	if err != nil || !bytes.Contains(text, []byte(".entry k(")) {
		t.Errorf("got %q and error %v, want PTX", text, err)
	}
}

package abi_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//go:generate go tool braid gen

//braid:kernel
func scale(i kernel.Index, x []int, by *int) { x[i] *= *by }

func TestABadViewIsReportedOnceWithItsOwnLine(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, by := Zeros[int](t, dev, 4), Zeros[int](t, dev)
		_, _, line, _ := runtime.Caller(0)
		bad := x.View(braid.Span(2, 9))
		for argument, op := range map[string]braid.Op{"x": scaleOp(bad.Range(), bad, by), "by": scaleOp(x.Range(), x, bad)} {
			err := Run(t, dev, op)
			want := fmt.Sprintf("braid: argument_test.go:%d: argument %s of kernel scale: invalid argument", line+1, argument)
			if !errors.Is(err, braid.ErrInvalid) || !strings.HasPrefix(err.Error(), want) || strings.Count(err.Error(), "braid: ") != 1 {
				t.Errorf("got error %v, want one that starts with %q and has no other prefix", err, want)
			}
		}
	})
}

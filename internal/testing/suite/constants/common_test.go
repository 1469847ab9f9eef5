package constants

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// agree checks that a kernel which sets out[i], for n indices, does on each device what it does when called.
func agree[T comparable](t *testing.T, n int, native func(int, []T), op func(braid.Range, *braid.Array[T]) braid.Op) {
	t.Helper()
	want := make([]T, n)
	for i := range want {
		native(i, want)
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[T](t, dev, n)
		OK(t, Run(t, dev, op(out.Range(), out)))
		Equal(t, Get(t, dev, out), want)
	})
}

// faultsAlike checks that for each choice below n, a kernel that runs once faults on each device as it panics when called.
func faultsAlike(t *testing.T, n int, native func(int, *int), op func(int, *braid.Array[int]) braid.Op) {
	t.Helper()
	Each(t, func(t *testing.T, dev *braid.Device) {
		for choice := range n {
			want := panicOf(t, func() { native(choice, new(int)) })
			err := Run(t, dev, op(choice, Zeros[int](t, dev, 1)))
			if fault, ok := errors.AsType[*braid.Fault](err); !ok || fault.Reason != want {
				t.Errorf("choice %d gives %v, want a fault that says %q", choice, err, want)
			}
		}
	})
}

// panicOf returns the reason that a fault would give for a function's panic.
func panicOf(t *testing.T, f func()) (reason string) {
	t.Helper()
	defer func() { reason = strings.TrimPrefix(fmt.Sprint(recover()), "runtime error: ") }()
	f()
	t.Fatal("the function does not panic")
	return ""
}

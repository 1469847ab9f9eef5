package devicetest

// This file tells tests where Go's compiler, and not Braid, decides the bits of the user's function.

import (
	"runtime"
	"testing"
)

// GoFuses reports whether this build rounds x*y + z once, as it does for arm64 and with GOAMD64=v3.
func GoFuses() bool { return multiplyAdd(1+0x1p-30, 1-0x1p-30, -1) != 0 }

//go:noinline
func multiplyAdd(x, y, z float64) float64 { return x*y + z }

// SkipIfGoFuses is for a test whose oracle is Go that adds products of floats.
func SkipIfGoFuses(t testing.TB) {
	t.Helper()
	if GoFuses() {
		t.Skip("Go's compiler fuses multiplications and additions in this build")
	}
}

// SkipUnlessConversionsAreAMD64s is for a test whose oracle is Go that converts floats which do not fit to integers.
func SkipUnlessConversionsAreAMD64s(t testing.TB) {
	t.Helper()
	if runtime.GOARCH != "amd64" {
		t.Skip("Go's compiler converts floats that are out of range in its own way on " + runtime.GOARCH)
	}
}

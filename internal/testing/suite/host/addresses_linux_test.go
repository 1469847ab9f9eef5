package host

import (
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// limitAddresses lets the process map only so many more bytes, as ulimit -v does.
func limitAddresses(t *testing.T, more int) {
	text, err := os.ReadFile("/proc/self/statm")
	OK(t, err)
	var pages int
	_, err = fmt.Sscan(string(text), &pages)
	OK(t, err)
	limit := uint64(pages*os.Getpagesize() + more)
	OK(t, unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: limit, Max: limit}))
}

// skipIfAddressLimitsAreIgnored is for qemu, which accepts a limit but does not set it, since it would apply to qemu too.
func skipIfAddressLimitsAreIgnored(t *testing.T) {
	var original, now unix.Rlimit
	OK(t, unix.Getrlimit(unix.RLIMIT_AS, &original))
	OK(t, unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: original.Cur - 1, Max: original.Max}))
	OK(t, unix.Getrlimit(unix.RLIMIT_AS, &now))
	OK(t, unix.Setrlimit(unix.RLIMIT_AS, &original))
	if now == original {
		t.Skip("this system ignores a limit on addresses")
	}
}

func TestArraysBeyondTheAddressLimitAreErrors(t *testing.T) {
	if simt.DetectsRaces {
		t.Skip("the detector needs unlimited addresses")
	}
	if !isChild() {
		skipIfAddressLimitsAreIgnored(t)
		if out, err := runInChild(t, "GOMAXPROCS=2"); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	const mebibyte = 1 << 20
	limitAddresses(t, 1536*mebibyte)
	dev := openCPU(t)
	_, err := braid.Make[byte](dev, 6<<30)
	Fails(t, err, braid.ErrOutOfMemory)
	_, err = braid.MakePinned[byte](dev, 2<<30)
	Fails(t, err, braid.ErrOutOfMemory)
	Fails(t, Run(t, dev, braid.Fill(braid.Temp[byte](2<<30), 1)), braid.ErrOutOfMemory)

	// Only one of these fits at a time, on whichever device. Closing it, or its device, makes room.
	const large = 800 * mebibyte
	for pass := range 4 {
		other, err := braid.Open("cpu")
		OK(t, err)
		held := Zeros[byte](t, other, large)
		end := held.View(braid.Span(large-2, large))
		OK(t, Run(t, other, braid.Fill(end.View(braid.Span(1, 2)), 7)))
		Holds(t, other, end, 0, 7)
		_, err = braid.Make[byte](dev, large)
		Fails(t, err, braid.ErrOutOfMemory)
		if pass%2 == 0 {
			OK(t, held.Close())
			OK(t, Zeros[byte](t, dev, large).Close())
		}
		OK(t, other.Close())
	}

	var small []*braid.Array[byte]
	err = nil
	for err == nil {
		var a *braid.Array[byte]
		a, err = braid.Make[byte](dev, mebibyte/2)
		small = append(small, a)
	}
	Fails(t, err, braid.ErrOutOfMemory)
	if len(small) < 1024 {
		t.Errorf("only %d arrays of half a MiB fitted", len(small))
	}
}

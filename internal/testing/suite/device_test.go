package suite

import (
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

func TestDevicesCanBeOpened(t *testing.T) {
	list, err := braid.Devices()
	OK(t, err)
	if list[len(list)-1].ID != "cpu" {
		t.Errorf("the list %v does not end with the CPU", list)
	}
	for _, info := range list {
		dev, err := braid.Open(info.ID)
		OK(t, err)
		if dev.Info() != info || info.Name == "" || info.Memory < 1<<28 || info.Processors < 1 {
			t.Errorf("listed %+v and opened %+v", info, dev.Info())
		}
		if IsGPU(dev) && (info.Capability.Major < 7 || info.Driver.Major < 12) {
			t.Errorf("implausible versions in %+v", info)
		}
		OK(t, dev.Close())
	}
}

func TestAutoHonoursTheEnvironment(t *testing.T) {
	list, err := braid.Devices()
	OK(t, err)
	for value, want := range map[string]string{"": list[0].ID, "auto": list[0].ID, "cpu": "cpu", " CPU\r": "cpu"} {
		t.Setenv("BRAID_DEVICE", value)
		dev, err := braid.Open(braid.Auto)
		OK(t, err)
		if dev.Info().ID != want {
			t.Errorf("BRAID_DEVICE=%q opens %v, want %s", value, dev, want)
		}
		OK(t, dev.Close())
	}
	t.Setenv("BRAID_DEVICE", "gpu")
	Fails(t, second(braid.Open(braid.Auto)), braid.ErrInvalid, `"gpu" in BRAID_DEVICE`)
	t.Setenv("BRAID_DEVICE", "cuda:999")
	Fails(t, second(braid.Open(braid.Auto)), braid.ErrNoGPU)
	for _, name := range []string{"", "cuda:", "cuda:-1", "cuda:x", "cpu:0"} {
		Fails(t, second(braid.Open(name)), braid.ErrInvalid, "unknown device")
	}
}

//braid:kernel
func report(i kernel.Index, x []float32) {
	if x[i] != 0 {
		println("100% of", i, "is", x[i], float64(x[i])*1e30, x[i] > 1, int8(-i), uint64(1)<<63)
	}
}

//braid:kernel
func greet(n *int) { println("pass", *n) }

// Go's println writes straight to file descriptor 2, so this test runs itself as a child.
func TestPrintln(t *testing.T) {
	const child = "BRAID_TEST_PRINT"
	Each(t, func(t *testing.T, dev *braid.Device) {
		if os.Getenv(child) != "" {
			x, n := Array(t, dev, []float32{0, 0, 0.1}), Zeros[int](t, dev)
			OK(t, Run(t, dev, reportOp(x.Range(), x), do(func() { println("host") }), braid.Repeat(2, bumpOp(n, 1), greetOp(n))))
			return
		}
		var stderr strings.Builder
		cmd := exec.CommandContext(Context(t), os.Args[0], "-test.run=^TestPrintln$")
		cmd.Env, cmd.Stderr = append(os.Environ(), child+"=1", "BRAID_DEVICE="+path.Base(t.Name())), &stderr
		OK(t, cmd.Run())
		want := "100% of 2 is 0.1 1.0000000149011612e+29 false -2 9223372036854775808\nhost\npass 1\npass 2\n"
		if stderr.String() != want {
			t.Errorf("printed %q, want %q", stderr.String(), want)
		}
	})
}

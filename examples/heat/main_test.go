package main

import (
	"errors"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// A product of sines keeps its shape, and each step divides it by a known factor.
func TestSineModeDecaysAtItsRate(t *testing.T) {
	const n, frames, steps = 12, 3, 2
	angle := math.Pi / (n - 1)
	mode := Sequence(n*n, func(at int) float64 { return math.Sin(angle*float64(at/n)) * math.Sin(angle*float64(at%n)) })
	factor := 1 + 4*rate*(1-math.Cos(angle))
	Each(t, func(t *testing.T, dev *braid.Device) {
		var shown []int
		grid := slices.Clone(mode)
		check := func(frame int, grid []float64) error {
			shown = append(shown, frame)
			scale := math.Pow(factor, -float64(frame*steps))
			if !slices.EqualFunc(grid, mode, func(got, v float64) bool { return math.Abs(got-scale*v) < 1e-5 }) {
				t.Errorf("frame %d is not the mode times %v", frame, scale)
			}
			return nil
		}
		OK(t, simulate(Context(t), dev, grid, n, frames, steps, check))
		OK(t, check(frames, grid))
		Equal(t, shown, []int{1, 2, 3, 3})
	})
}

// pictures checks that each file in a folder is a whole frame, and counts them.
func pictures(t *testing.T, o options) int {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(o.folder, "*"))
	OK(t, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		OK(t, err)
		picture, err := png.Decode(strings.NewReader(string(data)))
		OK(t, err)
		hot, _, _, _ := picture.At(o.n*35/100, o.n*4/10).RGBA()
		if cold, _, _, _ := picture.At(0, 0).RGBA(); picture.Bounds().Dx() != o.n || hot == 0 || cold != 0 {
			t.Errorf("%s does not show the plate", path)
		}
	}
	return len(paths)
}

func TestFramesAndProgress(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		var progress strings.Builder
		o := options{n: 32, frames: 4, steps: 1, folder: filepath.Join(t.TempDir(), "new")}
		OK(t, run(Context(t), dev, o, &progress))
		if pictures(t, o) != 4 || strings.Count(progress.String(), "\n") != 4 || !strings.Contains(progress.String(), "frame 4 of 4") {
			t.Errorf("%d pictures and progress %q", pictures(t, o), progress.String())
		}
	})
}

// An interrupter presses Ctrl-C at the first progress report.
type interrupter struct{ once sync.Once }

func (in *interrupter) Write(p []byte) (n int, err error) {
	in.once.Do(func() {
		var self *os.Process
		self, err = os.FindProcess(os.Getpid())
		if err == nil {
			err = self.Signal(os.Interrupt)
		}
	})
	return len(p), err
}

func TestInterrupt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot send itself Ctrl-C")
	}
	Real(t, func(t *testing.T, dev *braid.Device) {
		ctx := Context(t)
		o := options{n: 32, frames: math.MaxInt, steps: 1, folder: t.TempDir()}
		if err := run(ctx, dev, o, new(interrupter)); !errors.Is(err, errInterrupted) || ctx.Err() != nil {
			t.Errorf("got error %v", err)
		}
		OK(t, dev.Close())
		if pictures(t, o) == 0 {
			t.Error("the first frame is missing")
		}
	})
}

func TestBadOptions(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		folder := t.TempDir()
		OK(t, os.Mkdir(filepath.Join(folder, "frame0002.png"), 0o700))
		for want, o := range map[string]options{
			"are 2, 1 and 1": {2, 1, 1, folder}, "are 8, 0 and 1": {8, 0, 1, folder}, "are 8, 1 and -1": {8, 1, -1, folder},
			"frame0002.png": {8, 5, 1, folder},
		} {
			if err := run(Context(t), dev, o, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%+v gives %v, want an error that says %q", o, err, want)
			}
		}
	})
}

func TestNoEdgeIsMissing(t *testing.T) {
	CheckFlow(t, func(f *flow.Flow) { submit(t.Context(), f, plate(8), 8, 3, 2, nil) })
}

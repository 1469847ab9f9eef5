package progress

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestALineIsRedrawnAndErased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var terminal strings.Builder
		l := start(&terminal, 20, "steps")
		time.Sleep(interval + interval/2)
		l.Set(15)
		time.Sleep(interval)
		l.Erase()
		want := "\r| 0 of 20 steps, 0.2 s\r/ 15 of 20 steps, 0.4 s\r" + strings.Repeat(" ", 25) + "\r"
		if terminal.String() != want {
			t.Errorf("got %q, want %q", terminal.String(), want)
		}
	})
}

func TestWorkThatIsNotCountedShowsItsTime(t *testing.T) {
	if got, want := (&Line{label: "relaxing"}).text(6, 3*time.Second), "- relaxing, 3.0 s"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAShortRunShowsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var terminal strings.Builder
		l := start(&terminal, 0, "relaxing")
		time.Sleep(interval / 2)
		l.Erase()
		if terminal.Len() > 0 {
			t.Errorf("got %q", terminal.String())
		}
	})
}

func TestNothingIsShownWithoutATerminal(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	OK(t, err)
	null, err := os.Open(os.DevNull)
	OK(t, err)
	reader, pipe, err := os.Pipe()
	OK(t, err)
	defer reader.Close()

	original := os.Stderr
	defer func() { os.Stderr = original }()
	for _, stderr := range []*os.File{file, null, pipe} {
		os.Stderr = stderr
		l := Count(3, "steps")
		if l != nil {
			t.Errorf("%s is taken for a terminal", stderr.Name())
		}
		l.Set(1)
		l.Erase()
		OK(t, stderr.Close())
	}
}

func TestSlicesRunEveryPassAndCountNoneEarly(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		for _, passes := range []int{0, 1, 32, 33, 3500} {
			l, ran := new(Line), int64(0)
			s := dev.NewStream()
			s.Do(l.repeatInSlices(passes, braid.Host(func(context.Context) error {
				if shown := l.done.Load(); shown > ran || shown < ran-100 {
					t.Errorf("%d passes are shown after %d", shown, ran)
				}
				ran++
				return nil
			})))
			OK(t, s.Sync(Context(t)))
			if ran != int64(passes) || l.done.Load() != ran {
				t.Errorf("of %d passes, %d ran and %d are shown", passes, ran, l.done.Load())
			}
		}
	})
}

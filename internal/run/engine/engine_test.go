package engine

import (
	"runtime"
	"testing"
	"time"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cpu"
	"github.com/braid-gpu/braid/internal/plan"
)

// A watchedBackend says when it is closed.
type watchedBackend struct {
	backend.Device
	closed chan struct{}
}

func (b watchedBackend) Close() error {
	close(b.closed)
	return b.Device.Close()
}

// closesWithin runs so many collections, and reports whether the back end is closed by then.
func (b watchedBackend) closesWithin(collections int) bool {
	for range collections {
		runtime.GC()
		select {
		case <-b.closed:
			return true
		case <-time.After(10 * time.Millisecond):
		}
	}
	return false
}

func TestADroppedDeviceClosesOnceNothingMadeOnItIsReachable(t *testing.T) {
	for name, makeOn := range map[string]func(*Device) any{
		"stream": func(d *Device) any { return d.NewStream(0) },
		"flow":   func(d *Device) any { return d.NewFlow() },
		"event":  func(d *Device) any { return d.NewEvent() },
		"array": func(d *Device) any {
			b := &plan.Buffer{Bytes: 8}
			d.Memory().Adopt(b)
			return b
		},
	} {
		t.Run(name, func(t *testing.T) {
			host, err := cpu.Open()
			if err != nil {
				t.Fatal(err)
			}
			b := watchedBackend{Device: host, closed: make(chan struct{})}
			made := makeOn(Open(b))
			if b.closesWithin(3) {
				t.Fatal("the back end is closed while it can still be used")
			}
			runtime.KeepAlive(made)
			if !b.closesWithin(1000) {
				t.Error("the back end is never closed")
			}
		})
	}
}

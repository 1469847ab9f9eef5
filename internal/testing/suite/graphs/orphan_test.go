package graphs

import (
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestClosingTheDeviceReportsWorkGivenToANilStream(t *testing.T) {
	var missing *braid.Stream
	for name, submit := range map[string]func(*testing.T, *braid.Device, braid.Op){
		"Do":     func(_ *testing.T, _ *braid.Device, op braid.Op) { missing.Do(op) },
		"Submit": func(_ *testing.T, dev *braid.Device, op braid.Op) { GraphOf(dev, op).Submit(missing) },
		"Launch": func(t *testing.T, dev *braid.Device, op braid.Op) { Instantiate(t, GraphOf(dev, op)).Launch(missing) },
	} {
		t.Run(name, func(t *testing.T) {
			Real(t, func(t *testing.T, dev *braid.Device) {
				submit(t, dev, braid.Fill(Zeros[int](t, dev), 1))
				Fails(t, dev.Close(), braid.ErrInvalid, "stream is nil", "orphan_test.go")
			})
		})
	}
}

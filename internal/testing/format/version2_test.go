package format

import (
	"errors"
	"fmt"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	v2 "github.com/braid-gpu/braid/internal/testing/format/testdata/v2"
	"github.com/braid-gpu/braid/internal/testing/format/testdata/v2/nosource"
	"github.com/braid-gpu/braid/internal/testing/format/testdata/v2/shape"
)

func TestTheFileIsAsVersion2WroteIt(t *testing.T) {
	checkPinned(t, "v2", v2.Generated, "01d54d0f0deb70ae4f8e1bd61da788e3509e42904290e5c60dc69b58fd84af84")
}

func TestVersion2IsNotStale(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[int](t, dev, 2)
		OK(t, Run(t, dev, v2.MeasureOp(x.Range(), x, shape.Box{}), nosource.LastOp(x, 2)))
		Holds(t, dev, x, 11, 22)
	})
}

func TestVersion2FindsItsLines(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Array(t, dev, []int{5})
		for place, op := range map[string]braid.Op{
			"kernel.go:40":  v2.MeasureOp(x.Range(), x, shape.Box{Open: true}),
			"nosource.go:8": nosource.LastOp(x, 0),
		} {
			err := Run(t, dev, op)
			if f, ok := errors.AsType[*braid.Fault](err); !ok || fmt.Sprint(f.File, ":", f.Line) != place {
				t.Errorf("got error %v, want a fault at %s", err, place)
			}
		}
	})
}

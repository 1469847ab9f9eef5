package constants

import (
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/internal/testing/suite/constants/units"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func convert(i kernel.Index, x []int) {
	if math.IsNaN(units.Length.Missing) && !units.Length.Exact {
		x[i] += units.Length.Factors[i]
	}
}

//braid:kernel
func double(i kernel.Index, x []int) { x[i] *= 2 }

// changeLength gives units.Length a copy of its factors, and restores it when the test ends.
func changeLength(t *testing.T) *units.Scale {
	original := units.Length
	t.Cleanup(func() { units.Length = original })
	units.Length.Factors = slices.Clone(original.Factors)
	return &units.Length
}

func TestAChangedVariableFailsTheOp(t *testing.T) {
	changes := map[string]func(*units.Scale){
		"field":   func(s *units.Scale) { s.Exact = true },
		"NaN":     func(s *units.Scale) { s.Missing = 0 },
		"element": func(s *units.Scale) { s.Factors[2]++ },
		"length":  func(s *units.Scale) { s.Factors = s.Factors[:2] },
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			Each(t, func(t *testing.T, dev *braid.Device) {
				x := Zeros[int](t, dev, 3)
				length := changeLength(t)
				OK(t, Run(t, dev, convertOp(x.Range(), x)))
				change(length)
				Fails(t, Run(t, dev, convertOp(x.Range(), x)), braid.ErrStale, Here(), "kernel convert", "units.Length")
				OK(t, Run(t, dev, doubleOp(x.Range(), x)))
				Holds(t, dev, x, 2, 20, 200)
			})
		})
	}
}

func TestOtherBytesMayBeTheSameValue(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[int](t, dev, 3)
		OK(t, Run(t, dev, convertOp(x.Range(), x)))
		length := changeLength(t)
		length.Missing = math.Float64frombits(math.MaxUint64)
		padding := (*byte)(unsafe.Add(unsafe.Pointer(length), 1))
		*padding = 0xff
		OK(t, Run(t, dev, convertOp(x.Range(), x)))
		Holds(t, dev, x, 2, 20, 200)
	})
}

func TestAnOpKeepsTheValueThatItWasMadeWith(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		Each(t, func(t *testing.T, dev *braid.Device) {
			x := Zeros[int](t, dev, 3)
			length := changeLength(t)
			fusible := braid.Seq(doubleOp(x.Range(), x), convertOp(x.Range(), x))
			exec := Instantiate(t, GraphOf(dev, fusible))
			OK(t, Launch(t, dev, exec, 1))
			length.Factors[1] = -1
			OK(t, Launch(t, dev, exec, 1))
			Holds(t, dev, x, 3, 30, 300)
		})
	})
}

func TestComparingVariablesAllocatesNothing(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[int](t, dev, 3)
		allocations := func(op func(braid.Range, *braid.Array[int]) braid.Op) float64 {
			return testing.AllocsPerRun(10, func() { op(x.Range(), x) })
		}
		if with, without := allocations(convertOp), allocations(doubleOp); with != without {
			t.Errorf("an op takes %v allocations with a variable, and %v without", with, without)
		}
	})
}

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

//braid:kernel
func roundAll(i kernel.Index, x []float64) { x[i] = units.Roundings[i](1.5) }

func TestAReplacedFunctionFailsTheOp(t *testing.T) {
	changes := map[string][]func(float64) float64{
		"other":   {math.Floor, math.Ceil, math.Trunc},
		"swapped": {math.Ceil, math.Floor, units.Unrounded},
		"literal": {math.Floor, math.Ceil, func(x float64) float64 { return x }},
		"nil":     {math.Floor, nil, units.Unrounded},
	}
	for name, changed := range changes {
		t.Run(name, func(t *testing.T) {
			Each(t, func(t *testing.T, dev *braid.Device) {
				x := Zeros[float64](t, dev, 3)
				original := units.Roundings
				units.Roundings = changed
				Fails(t, Run(t, dev, roundAllOp(x.Range(), x)), braid.ErrStale, "kernel roundAll", "units.Roundings")
				units.Roundings = original
				OK(t, Run(t, dev, roundAllOp(x.Range(), x)))
				Holds(t, dev, x, 1, 2, 1.5)
			})
		})
	}
}

//braid:kernel
func project(i kernel.Index, x []int) {
	x[i] = int(100*units.Axis[i]) + int(float64(units.Growth*(1<<30))) + int(units.Bell)
}

// With GOAMD64=v3 and on arm64, these variables differ from their compiled values before any change.
func TestAWriteIsToldFromAFusedInitialiser(t *testing.T) {
	changes := map[string]func(){
		"rounded by a little": func() { units.Axis[1] += 1e-5 },
		"rounded by one bit":  func() { units.Axis[1] = math.Nextafter32(units.Axis[1], 1) },
		"tiny by a little":    func() { units.Growth += 1e-14 },
		"zero":                func() { units.Axis[3] = math.SmallestNonzeroFloat32 },
		"exact by one bit":    func() { units.Axis[4] = math.Nextafter32(0.5, 1) },
		"NaN":                 func() { units.Growth = math.NaN() },
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			Each(t, func(t *testing.T, dev *braid.Device) {
				x := Zeros[int](t, dev, 5)
				axis, growth := slices.Clone(units.Axis), units.Growth
				change()
				Fails(t, Run(t, dev, projectOp(x.Range(), x)), braid.ErrStale, "kernel project", "package variable")
				units.Axis, units.Growth = axis, growth
				OK(t, Run(t, dev, projectOp(x.Range(), x)))
				Holds(t, dev, x, 15, 93, -37, 2, 52)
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

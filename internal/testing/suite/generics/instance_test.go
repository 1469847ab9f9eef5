package generics

import (
	"errors"
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	lib "github.com/braid-gpu/braid/internal/testing/suite/generics/library"
	"github.com/braid-gpu/braid/internal/testing/suite/generics/models"
	"github.com/braid-gpu/braid/kernel"
)

//braid:instantiate lib.apply[Scale]
//braid:instantiate library.apply[sameScale, int]
//braid:instantiate lib.apply[models.Scale]
//braid:instantiate lib.apply[models.Then[models.Scale, Scale]]
//braid:instantiate lib.apply[offset[float32]]
//braid:instantiate lib.apply[*lookup]
//braid:instantiate lib.apply[*gain]
//braid:instantiate lib.apply[digits]

// Scale divides, where its namesake in package models multiplies.
type Scale struct{ By int }

type sameScale = Scale

func (s Scale) Of(x int) int { return x / s.By }

type offset[T kernel.Number] struct{ by T }

func (o offset[T]) Of(x T) T { return x + o.by }

type lookup struct{ table [4]int }

func (l *lookup) Of(x int) int { return l.table[x] }

type gain int

func (g *gain) Of(x int) int { return int(*g) * x }

// digits has no fields, and calls back into the library.
type digits struct{}

var ofPi = [...]int{3, 1, 4, 1, 5, 9, 2, 6}

func (digits) Of(x int) int { return lib.Twice(offset[int]{10}, ofPi[x]) }

func applies[M lib.Map[T], T kernel.Number](t *testing.T, dev *braid.Device, m M, data ...T) {
	t.Helper()
	x := Array(t, dev, data)
	OK(t, Run(t, dev, lib.Apply(m, x.Range(), x)))
	Equal(t, Get(t, dev, x), Sequence(len(data), func(i int) T { return m.Of(data[i]) }))
}

func TestALibraryCallsItsUsersMethods(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		factor := gain(7)
		applies(t, dev, sameScale{2}, 10, 21)
		applies(t, dev, models.Scale{By: 2}, 10, 21)
		applies(t, dev, models.Then[models.Scale, Scale]{First: models.Scale{By: 10}, Second: Scale{4}}, 1, 2, 3)
		applies(t, dev, offset[float32]{0.5}, float32(1), 2)
		applies(t, dev, &lookup{[4]int{5, 6, 7, 8}}, 3, 0, 1)
		applies(t, dev, &factor, 1, 2)
		applies(t, dev, digits{}, 0, 5, 7)
	})
}

func TestAnOpKeepsWhatAPointerPointedTo(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, factor := Array(t, dev, []int{1, 2}), gain(3)
		op := lib.Apply(&factor, x.Range(), x)
		factor = 100
		OK(t, Run(t, dev, op))
		Holds(t, dev, x, 3, 6)
		Fails(t, Run(t, dev, lib.Apply((*gain)(nil), x.Range(), x)), braid.ErrInvalid, "argument m of kernel apply", "nil")
	})
}

var (
	earlyArray = braid.Temp[int](1)
	earlyOp    = lib.Apply(Scale{1}, earlyArray.Range(), earlyArray)
)

func TestAnOpInAPackageVariableFindsItsInstance(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) { OK(t, Run(t, dev, earlyOp)) })
}

func TestFaultsNameTheLinesOfBothPackages(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Array(t, dev, []int{1})
		for file, op := range map[string]braid.Op{
			"instance_test.go": lib.Apply(Scale{0}, x.Range(), x),
			"library.go":       lib.Apply(Scale{1}, braid.Span(1, 2), x),
		} {
			wantLine := map[string]int{"instance_test.go": 29, "library.go": 16}[file]
			err := Run(t, dev, op)
			if fault, ok := errors.AsType[*braid.Fault](err); !ok || fault.Kernel != "apply" || fault.File != file || fault.Line != wantLine {
				t.Errorf("got error %v, want a fault at %s:%d", err, file, wantLine)
			}
		}
	})
}

type Exported struct{ Scale }

func TestAMissingInstanceGivesTheLineToWrite(t *testing.T) {
	const here = "in package github.com/braid-gpu/braid/internal/testing/suite/generics,"
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, y := Zeros[int](t, dev, 1), Zeros[int8](t, dev, 1)
		fails := func(op braid.Op, where, line string) {
			t.Helper()
			Fails(t, Run(t, dev, op), braid.ErrInvalid, where, "//braid:instantiate library.apply["+line+"]")
		}
		fails(lib.Apply(offset[int8]{}, y.Range(), y), here, "offset[int8], int8")
		fails(lib.Apply(&Exported{}, x.Range(), x), here, "*Exported, int")
		fails(lib.Apply(models.Then[digits, models.Scale]{}, x.Range(), x), here, "models.Then[digits,models.Scale], int")
		fails(lib.Apply(&models.Scale{}, x.Range(), x), "a package of yours", "*models.Scale, int")
		Fails(t, Run(t, dev, lib.Apply[lib.Map[int]](Scale{1}, x.Range(), x)), braid.ErrInvalid, "cannot take the interface")
	})
}

//braid:instantiate lib.applyFused[squareLessOne]

type squareLessOne struct{}

func (squareLessOne) Of(x float64) float64 { return x*x - 1 }

func TestAnInstanceFusesIfItsKernelMay(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		if !RunsIR(dev) {
			t.Skip("on the CPU, fusing is up to Go")
		}
		const v = 1 + 1.0/(1<<30)
		x := Array(t, dev, []float64{v})
		OK(t, Run(t, dev, lib.ApplyFused(squareLessOne{}, x)))
		Holds(t, dev, x, math.FMA(v, v, -1))
	})
}

//braid:instantiate lib.step[particle]
//braid:instantiate lib.combine[particle]

type particle struct {
	at    float32
	speed int8
}

func (p *particle) Step() { p.at += float32(p.speed) }

func (particle) Identity() particle { return particle{} }

func (p particle) Combine(q particle) particle { return particle{p.at + q.at, max(p.speed, q.speed)} }

func TestElementsWithMethods(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		particles := Array(t, dev, Sequence(17, func(i int) particle { return particle{1, int8(i)} }))
		total := Zeros[particle](t, dev)
		OK(t, Run(t, dev, lib.Step(particles), lib.Combine(total, particles)))
		Holds(t, dev, total, particle{16 + 16*17/2, 16})
	})
}

// A kernel may list numbers beside other types, and be instantiated in its own package.

type planar struct{ x, y float32 }

//braid:kernel
func countEqual[T int32 | planar](i kernel.Index, x []T, to T, n *kernel.Sum[int]) {
	if x[i] == to {
		n.Add(1)
	}
}

//braid:instantiate countEqual[planar]

func TestListedNumbersNeedNoInstance(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		numbers, points := Zeros[int](t, dev), Zeros[int](t, dev)
		OK(t, Run(t, dev,
			countEqualOp(braid.Span(0, 3), Array(t, dev, []int32{1, 2, 1}), 1, numbers),
			countEqualOp(braid.Span(0, 2), Array(t, dev, []planar{{1, 2}, {1, 3}}), planar{1, 3}, points)))
		Holds(t, dev, numbers, 2)
		Holds(t, dev, points, 1)
	})
}

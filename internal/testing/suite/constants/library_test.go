package constants

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/num/dual"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func encode(i kernel.Index, out [][22]byte) {
	b := out[i][:]
	binary.LittleEndian.PutUint32(b, crc[i])
	binary.BigEndian.PutUint16(b[4:], binary.LittleEndian.Uint16(b[i%3:]))
	binary.BigEndian.PutUint64(b[6:], uint64(binary.BigEndian.Uint32(b[1:]))<<i)
	binary.PutUvarint(b[14:], binary.LittleEndian.Uint64(b[i%7:])>>8)
}

func TestByteOrders(t *testing.T) { agree(t, 40, encode, encodeOp) }

//braid:kernel
func misdecode(choice int, out *int) {
	var bytes [8]byte
	*out = int(binary.LittleEndian.Uint32(bytes[5+choice:]))
}

func TestFaultsInByteOrders(t *testing.T) { faultsAlike(t, 2, misdecode, misdecodeOp) }

var (
	camera = mgl32.LookAtV(mgl32.Vec3{3, 4, 5}, mgl32.Vec3{}, mgl32.Vec3{0, 1, 0}).Mul4(mgl32.Scale3D(1, 2, 3))
	up     = r3.Unit(r3.Vec{X: 1, Y: 2, Z: 2})
)

type geometryResults struct {
	inverse    mgl32.Mat3
	seen       mgl32.Vec4
	isNear     bool
	picked     mgl32.Vec3
	turned     mgl64.Vec3
	reflected  r3.Vec
	derivative dual.Number
}

//braid:kernel
func geometry(i kernel.Index, out []geometryResults) {
	x := float32(i)
	v := mgl32.Vec3{x, 1, -x / 3}
	m := mgl32.Ident3().Mul(x - 2).Add(v.OuterProd3(v)) // it has no inverse for 2
	q := mgl64.Quat{W: 1, V: mgl64.Vec3{float64(i), 2, 3}}.Normalize()
	ray := r3.Vec{X: float64(i), Y: -1, Z: 0.5}
	d := dual.Number{Real: float64(i) + 1, Emag: 1}
	out[i] = geometryResults{
		inverse:    m.Inv(),
		seen:       camera.Inv().Mul4x1(v.Normalize().Vec4(1)),
		isNear:     m.ApproxEqual(m.Inv().Inv()),
		turned:     q.Mul(q).Inverse().Rotate(mgl64.Vec3{1, 0, 0}),
		reflected:  r3.Cross(up, r3.Sub(ray, r3.Scale(2*r3.Dot(ray, up), up))),
		derivative: dual.Mul(dual.Inv(d), dual.Add(d, dual.Mul(d, d))),
	}
	if picked, err := mgl32.UnProject(v, camera, m.Mat4(), 0, 0, 640, 480); err == nil {
		out[i].picked = picked
	}
}

func TestVectorLibraries(t *testing.T) {
	SkipIfGoFuses(t)
	agree(t, 12, geometry, geometryOp)
}

//braid:kernel
func special(i kernel.Index, out [][6]float64) {
	p := (float64(i) + 0.5) / float64(len(out))
	out[i] = [6]float64{
		mathext.NormalQuantile(p * p * p),
		mathext.Digamma(10 * p),
		mathext.CompleteK(p),
		mathext.Zeta(2+p, 1),
		dual.Sin(dual.Exp(dual.Number{Real: p, Emag: 1})).Emag,
		r3.NewRotation(p, up).Rotate(r3.Vec{X: 1}).X,
	}
}

// These call transcendental functions, whose last bits differ between devices.
func TestSpecialFunctions(t *testing.T) {
	want := make([][6]float64, 16)
	for i := range want {
		special(i, want)
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[[6]float64](t, dev, len(want))
		OK(t, Run(t, dev, specialOp(out.Range(), out)))
		for i, results := range Get(t, dev, out) {
			for j, got := range results {
				if isClose := math.Abs(got-want[i][j]) <= 1e-13*max(1, math.Abs(got)); !isClose {
					t.Errorf("function %d gives %v for index %d, want %v", j, got, i, want[i][j])
				}
			}
		}
	})
}

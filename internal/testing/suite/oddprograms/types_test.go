package oddprograms

import (
	"fmt"
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/target"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// A product is a number with a reduction of its own.
type product uint32

func (product) Identity() product           { return 1 }
func (p product) Combine(q product) product { return p * q }

//braid:kernel
func multiply(i kernel.Index, x []int, total *kernel.Reduce[product]) { total.Add(product(x[i] | 1)) }

//braid:kernel
func addProduct(i kernel.Index, x []int, by *product) { x[i] += int(*by) + i }

//braid:kernel
func survey(i kernel.Index, x []int16, odd *kernel.Any, all *kernel.All, least *kernel.Min[int8], most *kernel.Max[float32], total *kernel.Sum[uint8], exact *kernel.Sum[float32]) {
	odd.Add(x[i]%64 == 1)
	all.Add(x[i]%64 != 2)
	least.Add(int8(x[i]) / 2)
	most.Add(float32(x[i]))
	total.Add(uint8(x[i]))
	exact.Add(float32(x[i] % 16))
}

//braid:kernel
func apply(i kernel.Index, x []int16, marks []bool, odd, all *bool, least *int8, most *float32, total *uint8, exact *float32) {
	x[i] += int16(*least) + int16(int(*most)) + int16(*total) + int16(int(*exact))
	marks[i] = *odd != *all != (x[i] < 0)
}

//braid:kernel
func spread(i kernel.Index, bytes []int8, x []int16, marks []bool) {
	bytes[i+2] += int8(x[i+1] - x[i+3])
	if marks[i+1] {
		bytes[i+2]++
	}
}

func dividedEveryWay[T kernel.Integer](x T) int {
	return int(x/1) + 3*int(x/2) + 5*int(x%2) + 7*int(x/64) + 11*int(x%64)
}

//braid:kernel
func divide(i kernel.Index, x []int) {
	v := x[i]
	signed := dividedEveryWay(int8(v)) + 3*dividedEveryWay(int16(v)) + 5*dividedEveryWay(int32(v)) + 7*dividedEveryWay(v)
	unsigned := dividedEveryWay(uint8(v)) + 3*dividedEveryWay(uint16(v)) + 5*dividedEveryWay(uint32(v)) + 7*dividedEveryWay(uint64(v))
	greatest := int(uint8(v)/128) + int(int8(v)/-128) + int(uint32(v)%(1<<31)) + int(int32(v)/(1<<30)) + v/(1<<62) + int(uint64(v)/(1<<63))
	x[i] = signed + 17*unsigned + 19*greatest
}

// A scene makes a program, and a function that prints its results.
type scene func(t *testing.T, dev *braid.Device) (braid.Op, func() string)

var scenes = map[string]scene{
	"a number with its own reduction": func(t *testing.T, dev *braid.Device) (braid.Op, func() string) {
		x, total := Array(t, dev, Sequence(70, func(i int) int { return i * i })), Zeros[product](t, dev)
		op := braid.Repeat(9, multiplyOp(x.Range(), x, total), addProductOp(x.Range(), x, total))
		return op, func() string { return fmt.Sprint(Get(t, dev, x), Get(t, dev, total)) }
	},
	"narrow numbers and bools": func(t *testing.T, dev *braid.Device) (braid.Op, func() string) {
		x := Array(t, dev, Sequence(70, func(i int) int16 { return int16(i*i*i - 999) }))
		marks, bytes := Zeros[bool](t, dev, 70), Zeros[int8](t, dev, 70)
		odd, all, least, total := Zeros[bool](t, dev), Zeros[bool](t, dev), Zeros[int8](t, dev), Zeros[uint8](t, dev)
		most, exact := Zeros[float32](t, dev), Zeros[float32](t, dev)
		op := braid.Repeat(9,
			surveyOp(x.Range(), x, odd, all, least, most, total, exact),
			applyOp(x.Range(), x, marks, odd, all, least, most, total, exact),
			spreadOp(braid.Span(-1, 67), bytes, x, marks))
		return op, func() string { return fmt.Sprint(Get(t, dev, x), Get(t, dev, marks), Get(t, dev, bytes)) }
	},
	"division by powers of two": func(t *testing.T, dev *braid.Device) (braid.Op, func() string) {
		x := Array(t, dev, []int{0, 1, -1, -63, -64, -65, 127, -128, math.MinInt16, math.MinInt32, math.MaxInt32, math.MinInt64, math.MaxInt64})
		return braid.Repeat(2, divideOp(x.Range(), x)), func() string { return fmt.Sprint(Get(t, dev, x)) }
	},
}

func TestLoopsOverOtherTypesMatchTheCPU(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	cpu := plainCPU(t)
	for name, build := range scenes {
		t.Run(name, func(t *testing.T) {
			resultsOn := func(t *testing.T, dev *braid.Device) []string {
				op, results := build(t, dev)
				OK(t, asExecutable(t, dev, []braid.Op{op}))
				return []string{results()}
			}
			want := resultsOn(t, cpu)
			for _, gpu := range []target.Target{TinyTarget(3), GPUTarget(2, 2048)} {
				Equal(t, resultsOn(t, simulated(t, gpu)), want)
			}
			GPU(t, func(t *testing.T, dev *braid.Device) { Equal(t, resultsOn(t, dev), want) })
		})
	}
}

package constants

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type vec struct{ x, y, z float64 }

func (v *vec) sum() float64 { return v.x + v.y + v.z }

// material has padding after two of its fields.
type material struct {
	shiny  bool
	albedo [3]float32
	kind   int8
	phase  complex128
}

var (
	gravity   = vec{0, -9.81, 0}
	step      = 0.125
	origin    vec
	weights   = [9]float32{4. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 36, 1. / 36, 1. / 36, 1. / 36}
	sparse    = [40]int16{3: -7, 8, 39: 1}
	materials = [...]material{{true, [3]float32{1, 2, 3}, -1, 2i}, 2: {kind: 4, phase: 1 - 1i}}
	offsets   = [2][3][2]int8{{{1, 2}, {3, 4}}, {2: {5, 6}}}
	fall      = vec{y: gravity.y * step * step / 2, z: float64(sparse[4])}
)

type plainResults struct {
	fallen, total float64
	weight        float32
	small         int
	material      material
}

func sum(values []float32) (total float32) {
	for _, v := range values {
		total += v
	}
	return total
}

//braid:kernel
func plain(i kernel.Index, out []plainResults) {
	out[i] = plainResults{
		fallen:   float64(fall.y*float64(i)) + fall.z + origin.x + gravity.sum(),
		weight:   weights[i%9] + sum(weights[i%9:]),
		small:    int(sparse[i]) + int(offsets[i%2][i%3][i/2%2]),
		material: materials[i%3],
	}
	own := weights // a copy may be written
	own[i%9] = 5
	for q, w := range weights {
		out[i].total += float64(w*own[q]) + step
	}
}

func TestPlainVariables(t *testing.T) { agree(t, len(sparse), plain, plainOp) }

type stage struct {
	name         string
	coefficients []float64
	next         *stage
}

var (
	primes     = []int{2, 3, 5, 7, 11, 13}
	oddPrimes  = primes[1:4]
	thirdPrime = &primes[2]
	triangle   = [][]int8{{1}, {1, 1}, nil, {}, {1, 4, 6, 4, 1}}
	stages     = []stage{{"euler", []float64{1}, nil}, {"heun", []float64{0.5, 0.5}, &stage{name: "end"}}}
	nothing    []float32
)

//braid:kernel
func referring(i kernel.Index, out [][8]int) {
	o := &out[i]
	o[0] = primes[i%len(primes)] + oddPrimes[:cap(oddPrimes)][i%5] + len(nothing)
	if &oddPrimes[i%3] == thirdPrime {
		o[1] = *thirdPrime
	}
	row := triangle[i%len(triangle)]
	if row == nil {
		o[2] = -1
	}
	for _, v := range row {
		o[2] = 10*o[2] + int(v)
	}

	// The pointer leads to a table or to a variable.
	s := &stages[i%2]
	if i%3 == 0 {
		s = &stage{name: "own", coefficients: []float64{float64(i)}, next: s}
	}
	for n := 0; s != nil; n++ {
		o[3+n] = int(s.name[i%3]) + 1000*len(s.coefficients)
		for _, c := range s.coefficients {
			o[7] += int(4 * c)
		}
		s = s.next
	}
}

func TestVariablesThatHoldReferences(t *testing.T) { agree(t, 30, referring, referringOp) }

func half(x float64) float64    { return x / 2 }
func stepped(x float64) float64 { return x * step }
func isThird(i int) bool        { return i%3 == 0 }

var (
	activations = [...]func(float64) float64{half, math.Sqrt, stepped, math.Floor}
	rule        = struct {
		accepts func(int) bool
		apply   func(float64) float64
	}{isThird, half}
)

//braid:kernel
func activate(i kernel.Index, out []float64) {
	out[i] = activations[i%4](float64(i) / 3)
	if rule.accepts(i) {
		out[i] = rule.apply(out[i])
	}
}

func TestVariablesThatHoldFunctions(t *testing.T) { agree(t, 24, activate, activateOp) }

func makeCRC(polynomial uint32) (table [256]uint32) {
	for i := range table {
		c := uint32(i)
		for range 8 {
			c = c>>1 ^ polynomial&-(c&1)
		}
		table[i] = c
	}
	return table
}

func sieve(n int) (found []int) {
	isComposite := make([]bool, n)
	for p := 2; p < n; p++ {
		if !isComposite[p] {
			found = append(found, p)
		}
		for multiple := 2 * p; multiple < n; multiple += p {
			isComposite[multiple] = true
		}
	}
	return found
}

func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

func sortedRunes(text string) []rune {
	runes := []rune(text + string(rune(0x3b1)))
	slices.Sort(runes)
	return runes
}

func increment(p *int) int {
	*p++
	return 10
}

var (
	crc             = makeCRC(bits.Reverse32(0x04c11db7))
	smallPrimes     = sieve(200)
	root            = math.Sqrt(2)*step + 1
	whole, fraction = math.Modf(float64(root * 10))
	letters         = sortedRunes("zéro")
	digits          = []byte("0123456789")
	rotation        = complex64(complex(root, 1) / complex(3, whole))
	decoding        = func() (values [128]int8) {
		for i, c := range "ab€cd" {
			if c < 128 && "b" <= string(c) {
				values[c] = int8(min(i, fibonacci(5)))
			}
		}
		return values
	}()
	// Go's compiler makes the call before it reads x.
	ordered = func(x int) int { return x + increment(&x) }(1)
)

type computedResults struct {
	crc      uint32
	numbers  [5]int
	fraction float64
	rotation complex64
}

//braid:kernel
func computed(i kernel.Index, out []computedResults) {
	out[i] = computedResults{
		crc:      crc[i],
		numbers:  [5]int{smallPrimes[i%len(smallPrimes)], int(letters[i%len(letters)]), int(digits[i%10]), int(decoding[i%128]), ordered},
		fraction: fraction,
		rotation: rotation,
	}
}

func TestInitialisersThatCallFunctions(t *testing.T) { agree(t, 256, computed, computedOp) }

// On arm64 Go fuses each of these products with a subtraction inside the function.
var (
	_, tenths = math.Modf(root * 10)
	excess    = math.Dim(root*10, 11)
)

//braid:kernel
func firstDecimals(i kernel.Index, out [][2]int) {
	out[i] = [2]int{int(1000 * tenths), int(1000 * excess)}
}

func TestInitialisersThatAreFusedInsideMath(t *testing.T) {
	agree(t, 1, firstDecimals, firstDecimalsOp)
}

// The manual shows these.
var (
	taps    = [3]float32{0.25, 0.5, 0.25}
	residue = makeCRC(0xedb88320)
)

//braid:kernel
func lookUp(i kernel.Index, out []float32) {
	out[i] = taps[i%3] * float32(residue[i&255]^uint32("0123456789abcdef"[i&15]))
}

func TestTheManualsExample(t *testing.T) { agree(t, 20, lookUp, lookUpOp) }

//braid:kernel
func checksum[T uint8 | uint16](i kernel.Index, out []T) { out[i] = T(crc[uint8(7*i)]) }

func TestInstancesShareATable(t *testing.T) {
	agree(t, 50, checksum[uint8], checksumOp[uint8])
	agree(t, 50, checksum[uint16], checksumOp[uint16])
}

// heaviest is a reduction whose methods read variables.
type heaviest struct{ weight float64 }

func (heaviest) Identity() heaviest { return heaviest{gravity.y} }

func (h heaviest) Combine(other heaviest) heaviest {
	return heaviest{max(h.weight, other.weight, origin.x)}
}

//braid:kernel
func weigh(i kernel.Index, top *kernel.Reduce[heaviest]) { top.Add(heaviest{float64(weights[8-i])}) }

func TestVariablesInAReduction(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		top := Zeros[heaviest](t, dev, 1)
		OK(t, Run(t, dev, weighOp(braid.Span(0, 9), top)))
		Holds(t, dev, top, heaviest{float64(weights[0])})
	})
}

//braid:kernel
func misread(choice int, out *int) {
	switch choice {
	case 0:
		*out = int(weights[9+choice])
	case 1:
		*out = len(primes[:6+choice])
	case 2:
		*out = int(triangle[choice][0])
	case 3:
		*out = len(stages[choice-3].next.name)
	default:
		*out = int(nothing[0])
	}
}

func TestFaultsInTables(t *testing.T) { faultsAlike(t, 5, misread, misreadOp) }

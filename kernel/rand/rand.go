// Package rand generates random numbers in kernels. A [Source] yields the same
// numbers, bit for bit, on the CPU and the GPU.
//
// The generator is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Each
// block of output is a function of a key and a counter alone, so a kernel makes
// its own Source from a seed and its index, and nothing is stored between
// launches. A launch that repeats the seed and index repeats the numbers: give
// each launch its own seed to get fresh ones.
//
// The numbers are not fit for cryptography.
package rand

import (
	"math"
	"math/bits"

	"github.com/braid-gpu/braid/internal/compile/mathlib"
)

// A Source is a position in one stream of 2**66 random 32-bit words. A copy
// continues from the same position, independently. The zero value is New(0, 0).
// A Source is not safe for concurrent use.
type Source struct {
	seed, stream uint64
	next         uint64 // number of the next block
	unread       block  // the current block, shifted down as it is read
	left         int32  // words in unread
}

// New returns the start of one of a seed's streams. Different seeds or streams
// give independent numbers; a kernel usually passes its index as stream.
//
// The seed is the Philox key. The counter's low 64 bits number the blocks from
// zero and its high 64 bits are the stream.
func New(seed, stream uint64) Source { return Source{seed: seed, stream: stream} }

func (s *Source) refill() {
	counter := block{uint32(s.next), uint32(s.next >> 32), uint32(s.stream), uint32(s.stream >> 32)}
	s.unread = philox(counter, uint32(s.seed), uint32(s.seed>>32))
	s.next++
	s.left = 4
}

// Uint32 returns the next word of the stream.
func (s *Source) Uint32() uint32 {
	if s.left == 0 {
		s.refill()
	}
	b := s.unread
	s.unread = block{b.w1, b.w2, b.w3, 0}
	s.left--
	return b.w0
}

// Uint64 returns the next two words of the stream, the first as the low half.
// Both come from one block of four: a single word left in a block is skipped.
func (s *Source) Uint64() uint64 {
	if s.left < 2 {
		s.refill()
	}
	b := s.unread
	s.unread = block{b.w2, b.w3, 0, 0}
	s.left -= 2
	return uint64(b.w1)<<32 | uint64(b.w0)
}

// Float32 returns a uniformly chosen multiple of 2**-24 in [0, 1).
func (s *Source) Float32() float32 { return float32(float32(s.Uint32()>>8) * 0x1p-24) }

// Float64 returns a uniformly chosen multiple of 2**-53 in [0, 1).
func (s *Source) Float64() float64 { return float64(float64(s.Uint64()>>11) * 0x1p-53) }

// IntN returns a uniformly chosen integer in [0, n). It panics if n <= 0.
func (s *Source) IntN(n int) int {
	if n <= 0 {
		panic("rand: IntN needs n > 0")
	}
	// Lemire's method: take the high half of a product, and reject the
	// 2**64 mod n low halves that would bias it. The first comparison almost
	// always spares the division.
	bound := uint64(n)
	for {
		hi, lo := bits.Mul64(s.Uint64(), bound)
		if lo >= bound || lo >= -bound%bound {
			return int(hi)
		}
	}
}

// NormFloat64 returns a normal variate with mean 0 and standard deviation 1.
// Its magnitude is below 8.58.
func (s *Source) NormFloat64() float64 {
	// The Box–Muller transform rejects nothing, so GPU threads stay in step.
	radius := math.Sqrt(-2 * mathlib.Log(1-s.Float64()))
	return float64(radius * mathlib.Cos(float64(2*math.Pi*s.Float64())))
}

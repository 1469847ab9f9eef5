package constants

import (
	"slices"
	"testing"

	"github.com/braid-gpu/braid/kernel"
)

// A palette has a large array beside its references.
type palette struct {
	name   string
	shades [256]uint32
	extra  []int
}

var palettes = [2]palette{{"crc", crc, primes}, {"other", makeCRC(7), nil}}

func (p palette) darkened(i int) uint32 {
	p.shades[i] /= 2
	return p.shades[i] + p.shades[255-i] + uint32(len(p.name))
}

//braid:kernel
func copies(i kernel.Index, out [][6]int) {
	o := &out[i]
	own := crc
	own[i] = 1
	o[0] = int(own[i&6] ^ crc[i])
	o[1] = int(palettes[i%2].darkened(i) - palettes[i%2].shades[i])
	for _, p := range palettes {
		o[2] += int(p.shades[i]) + len(p.extra) + int(p.name[i%3])
	}
	for n, name := range names {
		o[3] += n * len(name) * i
	}

	var room [8]int
	sorted := append(append(room[:0], i), primes...)
	slices.Sort(sorted)
	o[4] = sorted[3]
	o[5], _ = slices.BinarySearch(smallPrimes, 10*i)
}

func TestCopiesOfTables(t *testing.T) { agree(t, 20, copies, copiesOp) }

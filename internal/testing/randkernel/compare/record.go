package compare

// This file covers the kernels that also take structs.

import (
	"math/rand/v2"

	"github.com/braid-gpu/braid"
)

// LenIn is the length of the input slice of records.
const LenIn = 11

// A Record has fields of mixed sizes, with padding between them and after them.
type Record struct {
	Tag   int8
	Wide  int64
	Half  uint16
	Lanes [3]int32
	Ratio float32 // never NaN in an array, so that records compare with ==
	On    bool
}

// A RecordConstructor is a [Constructor] with three more parameters. The
// kernel's index i also owns element i-base of res.
type RecordConstructor func(r braid.Range,
	a *braid.Array[int64], b *braid.Array[uint8], c *braid.Array[int32], f *braid.Array[float64], m *braid.Array[int16],
	base int, u uint32, s int8, x float32, on bool,
	out *braid.Array[uint64], own *braid.Array[uint16], total *braid.Array[uint64], tallies *braid.Array[Tally],
	arg Record, in, res *braid.Array[Record]) braid.Op

func newRecord(rng *rand.Rand) Record {
	return Record{
		Tag:   int8(rng.Uint32()),
		Wide:  integers[int64](rng, 1)[0],
		Half:  uint16(rng.Uint32()),
		Lanes: [3]int32(integers[int32](rng, 3)),
		Ratio: float32(rng.NormFloat64()),
		On:    rng.IntN(2) == 0,
	}
}

package rows

// This file says where each parameter of a kernel is when a loop runs.

import (
	"fmt"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A memory has the place of each parameter, by its name. Passes renumber parameters, but keep their names.
type memory struct {
	places                    map[string]place
	scratchBytes, zeroedBytes int
}

// A place is one of the launch's arguments, or a part of the scratch memory of a block or tile.
type place struct {
	kind   placeKind
	number int // the position of the parameter in the generated IR, or else an offset in the scratch memory
}

type placeKind uint8

const (
	inArgument placeKind = iota // an array, a value, a table or the totals of a reduction
	inTotals                    // the totals of a reduction with a Combiner, which each index loads and stores in turn
	inScratch
	inInputs   // scratch memory that no loop changes
	onStack    // a local variable
	laneNumber // stands for a memory whose one word is the Lane of package rowloop
)

// add names a parameter for a place.
func (m *memory) add(p ir.Param, at place) ir.Param {
	p.Name = fmt.Sprint("p", len(m.places))
	m.places[p.Name] = at
	return p
}

// reserve sets some scratch memory aside, and returns its offset. It leaves a line of
// the cache between any two parts, since arrays of 4 KiB would otherwise compete for one set.
func (m *memory) reserve(bytes int) (offset int) {
	const line = 64
	if m.scratchBytes > 0 {
		offset = ir.RoundUp(m.scratchBytes, line) + line
	}
	m.scratchBytes = offset + bytes
	return offset
}

// addScratch returns a parameter for new scratch memory.
func (m *memory) addScratch(kind placeKind, bytes int) ir.Param {
	return m.add(ir.Param{Role: ir.Shared, Bytes: bytes}, place{kind, m.reserve(bytes)})
}

// zeroAllSoFar has the scratch memory that has been set aside zeroed for each block or tile.
func (m *memory) zeroAllSoFar() { m.zeroedBytes = m.scratchBytes }

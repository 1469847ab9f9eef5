package v1sums

import "github.com/braid-gpu/braid/kernel"

// A Cell has sums beside plain numbers of the same types.
type Cell struct {
	Tag    int8
	Small  kernel.Sum[int8]
	Weight float32
	Floats [3]kernel.Sum[float32]
	Plain  [2]float32
	Hits   int32
	Ints   [2]kernel.Sum[int32]
	Wave   complex64
	Wide   kernel.Sum[float64]
	Seen   bool
	End    struct{}
}

// A Record nests cells.
type Record struct {
	Flag  bool
	None  [0]kernel.Sum[int16]
	Short uint16
	Cells [3]Cell
	Least kernel.Min[float32]
	Last  kernel.Sum[uint16]
}

// Update reaches every field, at offsets that depend on its arguments.
//
//braid:kernel
func Update(i kernel.Index, records []Record, steps int) {
	r := &records[i]
	for n := i; n < i+steps; n++ {
		c := &r.Cells[n%3]
		c.Tag++
		c.Small.Add(c.Tag - 4)
		c.Weight += 0.5
		c.Floats[n/3%3].Add(c.Weight)
		c.Plain[n%2] += c.Floats[n%3].Value()
		kernel.AtomicAdd(&c.Hits, 3)
		c.Ints[n%2].Add(-c.Hits)
		c.Wave += complex(c.Weight, float32(c.Ints[0].Value()))
		c.Wide.Add(float64(c.Small.Value()))
		c.Seen = !c.Seen
		r.Least.Add(-c.Plain[0])
		r.Last.Add(uint16(n))
	}
	for n := range 3 { // which is unrolled
		r.Cells[1].Floats[n].Add(r.Cells[n].Weight)
	}
	r.Flag = true
	r.Short += r.Last.Value()
}

// Shift copies overlapping parts of an element, and compares pointers that may be equal.
//
//braid:kernel
func Shift(i kernel.Index, records []Record, to, from int) {
	r := &records[i]
	copy(r.Cells[to:], r.Cells[from:])
	r.Flag = &r.Cells[to].Floats[1] == &r.Cells[from].Floats[to]
}

// Choose adds through a pointer into either an argument or a local variable.
//
//braid:kernel
func Choose(i kernel.Index, records []Record) {
	var spare Cell
	c := &spare
	if i%2 == 0 {
		c = &records[i].Cells[i%3]
	}
	c.Floats[2].Add(7)
	records[i].Cells[0].Weight = c.Floats[2].Value()
}

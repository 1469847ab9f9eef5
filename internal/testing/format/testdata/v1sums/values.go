package v1sums

import "github.com/braid-gpu/braid/kernel"

// Pair fits one word only while its sums take four bytes.
type Pair struct {
	Float kernel.Sum[float32]
	Int   kernel.Sum[int32]
}

//braid:kernel
func Values(i kernel.Index, out []Cell, pair Pair, padded Padded, record Record) {
	c := record.Cells[i%3]
	c.Floats[0].Add(pair.Float.Value() + padded.Float.Value() + record.Cells[1].Floats[i%3].Value())
	c.Ints[1] = pair.Int
	out[i] = c
}

// Large takes nearly as many bytes by value as a kernel may, while its sums are small.
//
//braid:kernel
func Large(i kernel.Index, out []Pair, bytes [600]kernel.Sum[int8], padded Padded, record Record, scale int32) {
	out[i].Int.Add(scale * int32(bytes[i].Value()))
	c := &record.Cells[i%3]
	out[i].Float.Add(padded.Float.Value() + c.Floats[i%2].Value() + c.Weight + imag(c.Wave))
}

// Totals is a reduction that holds sums.
type Totals struct {
	Count kernel.Sum[int16]
	Most  float32
	Sums  [2]kernel.Sum[float32]
	Scale kernel.Sum[float32] // whose identity is not zero
}

func (Totals) Identity() (t Totals) {
	t.Most = -1000
	t.Scale.Add(1)
	return t
}

func (t Totals) Combine(u Totals) Totals {
	t.Count.Add(u.Count.Value())
	t.Most = max(t.Most, u.Most)
	t.Sums[0].Add(u.Sums[0].Value())
	t.Sums[1].Add(u.Sums[1].Value())
	if u.Scale.Value() > t.Scale.Value() {
		t.Scale = u.Scale
	}
	return t
}

//braid:kernel
func Total(i kernel.Index, groups []kernel.Sum[float32], totals *kernel.Reduce[Totals], plain *kernel.Sum[float32]) {
	t := Totals{Most: groups[i].Value()}
	t.Count.Add(-1)
	t.Sums[i%2] = groups[i]
	totals.Add(t)
	plain.Add(t.Most)
}

package v1

import "github.com/braid-gpu/braid/kernel"

type Small struct {
	A int8
	B uint16
}

type Large struct {
	Tag    byte
	Values [3]float64
}

//braid:kernel
func Values(out []float64, flag bool, a int8, b uint16, c int32, d uint64, e float32, f float64, g complex64, h complex128, small Small, large Large, table [3]int16) {
	if flag {
		copy(out, []float64{
			float64(a), float64(b), float64(c), float64(d), float64(e), f, float64(imag(g)), real(h / complex128(g)),
			float64(small.A), float64(small.B), float64(large.Tag), large.Values[large.Tag], float64(table[large.Tag]),
		})
	}
}

//braid:kernel
func Arrays(i, j, k kernel.Index, vol kernel.Vol[int32], mat kernel.Mat[float32], row []Small, one *int64) {
	vol.Set(i, j, k, vol.At(i, j, k)+int32(mat.Row(i)[j])+int32(row[k].B)+int32(*one)*int32(vol.Planes()*vol.Rows()*vol.Cols()))
}

type Sparse[T kernel.Number] struct {
	Starts, Columns []int32
	Values          []T
	Scale           T
}

//braid:kernel
func Multiply[T ~int32 | ~float64](i kernel.Index, y []T, m Sparse[T], x []T) {
	var sum T
	for at := m.Starts[i]; at < m.Starts[i+1]; at++ {
		sum += m.Values[at] * x[m.Columns[at]]
	}
	y[i] = m.Scale * sum
}

//braid:kernel
func Convert[To ~uint8 | ~float32, From ~int64](i kernel.Index, dst []To, src []From) {
	dst[i] = To(src[i])
}

type Peak struct {
	Value float32
	At    int
}

func (Peak) Identity() Peak { return Peak{-1, -1} }

func (p Peak) Combine(q Peak) Peak {
	if q.Value > p.Value || q.Value == p.Value && q.At < p.At {
		return q
	}
	return p
}

//braid:kernel
func Reduce(i, j kernel.Index, m kernel.Mat[int16], sum *kernel.Sum[float64], least *kernel.Min[int16], most *kernel.Max[uint32], all *kernel.All, some *kernel.Any, peak *kernel.Reduce[Peak]) {
	v := m.At(i, j)
	sum.Add(float64(v))
	least.Add(v)
	most.Add(uint32(v))
	all.Add(v > 1)
	some.Add(v > 1)
	peak.Add(Peak{float32(v), i*m.Cols() + j})
}

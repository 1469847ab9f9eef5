package v1sums

import "github.com/braid-gpu/braid/kernel"

// Group adds each row of x to its sum.
//
//braid:kernel
func Group[T kernel.Number](i kernel.Index, groups []kernel.Sum[T], x kernel.Mat[T]) {
	for _, v := range x.Row(i) {
		groups[i].Add(v)
	}
}

// Padded has the same size whether a sum takes four bytes or eight.
type Padded struct {
	N     int
	Float kernel.Sum[float32]
}

// Counted is like Padded, for integers.
type Counted struct {
	N int
	S kernel.Sum[int32]
}

//braid:kernel
func Count(i kernel.Index, padded []Padded, counted []Counted, reset bool) {
	padded[i].N++
	padded[i].Float.Add(float32(i) + 0.5)
	counted[i].N--
	counted[i].S.Add(int32(i) - 2)
	if reset {
		counted[i].S = kernel.Sum[int32]{}
	}
}

//braid:kernel
func Bin(i kernel.Index, bins [][4]kernel.Sum[float32], keys []int) {
	for _, key := range keys {
		bins[i][key].Add(float32(i + key))
	}
}

//braid:kernel
func Grids(i, j kernel.Index, mat kernel.Mat[kernel.Sum[float32]], vol kernel.Vol[kernel.Sum[int16]], first *Padded) {
	mat.Row(i)[j].Add(first.Float.Value())
	s := vol.At(1, i, j)
	s.Add(int16(mat.Row(i)[j].Value()))
	vol.Set(0, i, j, s)
}

//braid:kernel
func Move(i kernel.Index, dst, src []kernel.Sum[float32]) { dst[i] = src[i] }

// Metres is a defined number, and Tally a type defined from a sum.
type (
	Metres float32
	Tally  kernel.Sum[float32]
)

// Tables is a struct of arrays.
type Tables struct {
	Lengths []kernel.Sum[Metres]
	Tallies []Tally
}

//braid:kernel
func Defined(i kernel.Index, t Tables) {
	t.Lengths[i].Add(1.5)
	(*kernel.Sum[float32])(&t.Tallies[i]).Add(float32(t.Lengths[i].Value()))
}

// Blocks has sums in shared memory, in a local array and in an argument.
//
//braid:kernel
func Blocks(t kernel.Thread, out []kernel.Sum[float32], shared *kernel.Shared[[32]kernel.Sum[float32]], n int) {
	var local [3]kernel.Sum[float32]
	for k := range n {
		local[k%3].Add(float32(k + t.Lane()))
	}
	shared.Data[t.Lane()] = local[n%3]
	t.Barrier()
	out[t.Lane()] = shared.Data[31-t.Lane()]
}

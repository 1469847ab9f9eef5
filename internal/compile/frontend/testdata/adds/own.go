package adds

// The kernels in this file are accepted.

import "github.com/braid-gpu/braid/kernel"

//braid:kernel
func once(groups sums, keys []int) {
	for _, key := range keys {
		groups[key].Add(1)
	}
}

//braid:kernel
func local(i kernel.Index, out, keys []int) {
	var groups [4]kernel.Sum[int]
	groups[keys[i]].Add(1)
	out[i] = groups[i%4].Value()
}

//braid:kernel
func copied(i kernel.Index, groups sums, permutation []int) {
	own := groups[permutation[i]]
	own.Add(1)
	groups[permutation[i]] = own
}

//braid:kernel
func ownElement(i kernel.Index, a, b, c, d, e, f sums, t []tally, base int, first *int) {
	a[i].Add(1)
	a[i].Add(2)
	b[i-base].Add(1)
	c[len(c)-1-i].Add(1)
	d[int32(i)<<1].Add(1)
	d[2*i+1].Add(1)
	e[*first:][i].Add(1)
	f[i].Add(1)
	f[i+base].Add(1)
	t[i].Add(1)
	t[i+1].least.Add(1)
}

//braid:kernel
func ownRun(i kernel.Index, a, b, c, d, e sums, m table, fixed [][4]kernel.Sum[int], keys []int, n int) {
	for k := range 4 {
		a[4*i+k].Add(1)
	}
	for k := i; k < len(b); k += n {
		b[k].Add(1)
	}
	run := c[i*n : (i+1)*n]
	for k, key := range keys {
		run[key].Add(1)
		run[0].Add(1)
		d[key*n+i].Add(1)
		m.Row(i)[key].Add(1)
		fixed[i][k%4].Add(1)
	}
	side := 2 * i
	if keys[i] > 0 {
		side++
	}
	e[side].Add(1)
}

//braid:kernel
func ownCell(i, j kernel.Index, flat, diagonal, firsts sums, m table, n int, transposed bool) {
	flat[i*n+j].Add(1)
	if transposed {
		m.Row(j)[i].Add(1)
	} else {
		m.Row(i)[j].Add(1)
	}
	if i == j {
		diagonal[i].Add(1)
	}
	if j > 0 {
		return
	}
	firsts[i].Add(1)
}

//braid:kernel
func unflattened(i kernel.Index, m table, leaders sums, t *tally) {
	m.Row(i / m.Cols())[i%m.Cols()].Add(1)
	if i&3 == 0 {
		leaders[i>>2].Add(1)
	}
	if i == 0 {
		t.Add(1)
	}
}

//braid:kernel
func eitherArray(i kernel.Index, a, b sums) {
	s := &a[i]
	if i%2 == 0 {
		s = &b[i]
	}
	s.Add(1)
}

//braid:kernel
func ownThread(t kernel.Thread, threads, blocks sums, s, warps *kernel.Shared[[256]kernel.Sum[int]]) {
	threads[t.Global().X].Add(1)
	s.Data[t.Rank()].Add(1)
	for stride := 128; stride > 0; stride /= 2 {
		t.Barrier()
		if t.Rank() < stride {
			s.Data[t.Rank()].Add(s.Data[t.Rank()+stride].Value())
		}
	}
	if t.Lane() == 0 {
		warps.Data[t.Rank()/kernel.WarpSize].Add(1)
	}
	if t.Rank() == 0 {
		blocks[t.Block().X].Add(s.Data[0].Value())
	}
}

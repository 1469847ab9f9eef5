package main

// eachCell calls f with the flat index of each cell of a cube of side n whose three indices are from lo up to hi.
func eachCell(n, lo, hi int, f func(at int)) {
	for i := lo; i < hi; i++ {
		for j := lo; j < hi; j++ {
			for k := lo; k < hi; k++ {
				f((i*n+j)*n + k)
			}
		}
	}
}

func fdtd(n, steps int) {
	cube := func() []float64 { return make([]float64, n*n*n) }
	ex, ey, ez := cube(), cube(), cube()
	hx, hy, hz := cube(), cube(), cube()
	ce, ch := cube(), cube()
	for at := range ez {
		ez[at] = uniform(at)
		ce[at] = 0.5 - uniform(2*at)/4
		ch[at] = 0.5 - uniform(2*at+1)/4
	}
	x, y, z := n*n, n, 1 // the distances to the next cell along each axis
	for step := range steps {
		eachCell(n, 1, n-1, func(at int) {
			ex[at] += ce[at] * ((hz[at] - hz[at-y]) - (hy[at] - hy[at-z]))
			ey[at] += ce[at] * ((hx[at] - hx[at-z]) - (hz[at] - hz[at-x]))
			ez[at] += ce[at] * ((hy[at] - hy[at-x]) - (hx[at] - hx[at-y]))
		})
		t := float64(step-30) / 10
		ez[n/2*(x+y+z)] += t / ((1 + t*t) * (1 + t*t))
		eachCell(n, 0, n-1, func(at int) {
			hx[at] -= ch[at] * ((ez[at+y] - ez[at]) - (ey[at+z] - ey[at]))
			hy[at] -= ch[at] * ((ex[at+z] - ex[at]) - (ez[at+x] - ez[at]))
			hz[at] -= ch[at] * ((ey[at+x] - ey[at]) - (ex[at+y] - ex[at]))
		})
	}
	var sum checksum
	for _, field := range [][]float64{ex, ey, ez, hx, hy, hz} {
		sum.add64(field)
	}
	sum.print()
}

package main

const omega = 1.5

var (
	cx       = [9]int{0, 1, 0, -1, 0, 1, -1, -1, 1}
	cy       = [9]int{0, 0, 1, 0, -1, 1, 1, -1, -1}
	opposite = [9]int{0, 3, 4, 1, 2, 7, 8, 5, 6}
	weight   = [9]float32{4.0 / 9, 1.0 / 9, 1.0 / 9, 1.0 / 9, 1.0 / 9, 1.0 / 36, 1.0 / 36, 1.0 / 36, 1.0 / 36}
)

func equilibrium(q int, density, ux, uy float32) float32 {
	cu := float32(cx[q])*ux + float32(cy[q])*uy
	return weight[q] * density * (1 + 3*cu + 4.5*cu*cu - 1.5*(ux*ux+uy*uy))
}

func isSolid(y, x int) bool {
	dy, dx := y%64-8, x%64-8
	return dy*dy+dx*dx < 36
}

func collide(cell *[9]float32, solid bool) {
	if solid {
		before := *cell
		for q := range cell {
			cell[q] = before[opposite[q]]
		}
		return
	}
	var density, ux, uy float32
	for q, v := range cell {
		density += v
		ux += float32(cx[q]) * v
		uy += float32(cy[q]) * v
	}
	ux /= density
	uy /= density
	for q, v := range cell {
		cell[q] = v + omega*(equilibrium(q, density, ux, uy)-v)
	}
}

func lattice(n, steps int) {
	f, next := make([][9]float32, n*n), make([][9]float32, n*n)
	for at := range f {
		for q := range 9 {
			f[at][q] = equilibrium(q, 1, 0.1*float32(at/n)/float32(n), 0.05*float32(at%n)/float32(n))
		}
	}
	for range steps {
		for y := range n {
			rows := [3]int{(y + n - 1) % n, y, (y + 1) % n}
			for x := range n {
				cols := [3]int{(x + n - 1) % n, x, (x + 1) % n}
				cell := &f[y*n+x]
				collide(cell, isSolid(y, x))
				for q, v := range cell {
					next[rows[1+cy[q]]*n+cols[1+cx[q]]][q] = v
				}
			}
		}
		f, next = next, f
	}
	var sum checksum
	for q := range 9 {
		for at := range f {
			sum.add32(f[at][q : q+1])
		}
	}
	sum.print()
}

package randstencil

// This file has the kernels whose cells are not one number of type [cell]: they have components, or are structs, bools or float32.

import "github.com/braid-gpu/braid/kernel"

// The directions in which the components of a lattice move. A lattice of fewer components has the first of them.
var (
	latticeY = [components2]int{0, 0, 1, 0, -1, 1, 1, -1, -1}
	latticeX = [components2]int{0, 1, 0, -1, 0, 1, -1, -1, 1}
	opposite = [components2]int{0, 3, 4, 1, 2, 7, 8, 5, 6}
)

// The numbers of components in lattices of each rank.
const (
	components1 = 3
	components2 = 9
	components3 = 4
)

// collide2 mixes the components of each cell, or reverses them at an obstacle.
//
//braid:kernel
func collide2[T cell](y, x kernel.Index, dst, src kernel.Vol[T], obstacle kernel.Mat[bool], w weights[T]) {
	var (
		f       [components2]T
		density T
	)
	for q := range f {
		f[q] = src.At(q, y, x)
		density += f[q]
	}
	for q := range f {
		if obstacle.At(y, x) {
			dst.Set(q, y, x, f[opposite[q]])
		} else {
			dst.Set(q, y, x, mix(w, f[q], density/4, T(q)))
		}
	}
}

// pull2 has each cell fetch its components from its neighbours, on a torus.
//
//braid:kernel
func pull2[T cell](y, x kernel.Index, dst, src kernel.Vol[T]) {
	rows, cols := src.Rows(), src.Cols()
	for q := range components2 {
		dst.Set(q, y, x, src.At(q, (y-latticeY[q]+rows)%rows, (x-latticeX[q]+cols)%cols))
	}
}

// push2 has each cell send its components to its neighbours, on a torus.
//
//braid:kernel
func push2[T cell](y, x kernel.Index, dst, src kernel.Vol[T]) {
	for q := range components2 {
		dst.Set(q, wrapByIf(y+latticeY[q], dst.Rows()), wrapByIf(x+latticeX[q], dst.Cols()), src.At(q, y, x))
	}
}

// pullInside2 needs a halo, and takes the number of components from its grid.
//
//braid:kernel
func pullInside2[T cell](y, x kernel.Index, dst, src kernel.Vol[T]) {
	for q := range src.Planes() {
		dst.Set(q, y, x, src.At(q, y-latticeY[q], x-latticeX[q]))
	}
}

//braid:kernel
func collide1[T cell](x kernel.Index, dst, src kernel.Mat[T], obstacle []bool, w weights[T]) {
	left, rest, right := src.At(0, x), src.At(1, x), src.At(2, x)
	if obstacle[x] {
		left, right = right, left
	}
	dst.Set(0, x, mix(w, left, rest, right))
	dst.Set(1, x, mix(w, rest, right, left))
	dst.Set(2, x, mix(w, right, left, rest))
}

//braid:kernel
func pull1[T cell](x kernel.Index, dst, src kernel.Mat[T]) {
	for q := range components1 {
		dst.Set(q, x, src.At(q, wrapByIf(x+1-q, src.Cols())))
	}
}

//braid:kernel
func push1[T cell](x kernel.Index, dst, src kernel.Mat[T]) {
	n := src.Cols()
	for q := range components1 {
		dst.Set(q, (x+q-1+n)%n, src.At(q, x))
	}
}

//braid:kernel
func pullInside1[T cell](x kernel.Index, dst, src kernel.Mat[T]) {
	for q := range components1 {
		dst.Set(q, x, src.At(q, x+1-q))
	}
}

//braid:kernel
func collide3[T cell](z, y, x kernel.Index, dst, src kernel.Vol4[T], obstacle kernel.Vol[bool], w weights[T]) {
	var f [components3]T
	for q := range f {
		f[q] = src.At(q, z, y, x)
	}
	if obstacle.At(z, y, x) {
		f[1], f[3] = f[3], f[1]
	}
	for q := range f {
		dst.Set(q, z, y, x, mix(w, f[q], f[(q+1)%components3], T(q)))
	}
}

//braid:kernel
func pull3[T cell](z, y, x kernel.Index, dst, src kernel.Vol4[T]) {
	dst.Set(0, z, y, x, src.At(0, z, y, x))
	dst.Set(1, z, y, x, src.At(1, (z+1)%src.Planes(), y, x))
	dst.Set(2, z, y, x, src.At(2, z, (y-1+src.Rows())%src.Rows(), x))
	dst.Set(3, z, y, x, src.At(3, z, y, (x+1)%src.Cols()))
}

//braid:kernel
func push3[T cell](z, y, x kernel.Index, dst, src kernel.Vol4[T]) {
	dst.Set(0, z, y, x, src.At(0, z, y, x))
	dst.Set(1, wrapByIf(z-1, src.Planes()), y, x, src.At(1, z, y, x))
	dst.Set(2, z, wrapByIf(y+1, src.Rows()), x, src.At(2, z, y, x))
	dst.Set(3, z, y, wrapByIf(x-1, src.Cols()), src.At(3, z, y, x))
}

//braid:kernel
func pullInside3[T cell](z, y, x kernel.Index, dst, src kernel.Vol4[T]) {
	for q := range components3 {
		dst.Set(q, z, y, x, src.At(q, z+q/2, y-latticeY[q], x-latticeX[q]))
	}
}

// A parcel is a cell with fields of several sizes. It has no padding, whose bytes would be unspecified.
type parcel struct {
	Mass  int32
	Speed int16
	Tag   uint8
	Wet   bool
}

func exchange(here, from, to parcel) parcel {
	return parcel{
		Mass:  3*here.Mass + from.Mass - int32(to.Speed),
		Speed: here.Speed + int16(to.Mass>>3) - from.Speed,
		Tag:   from.Tag + 1,
		Wet:   here.Wet != (to.Tag&1 == 0),
	}
}

// transport1 stores whole structs.
//
//braid:kernel
func transport1(x kernel.Index, dst, src []parcel) { dst[x] = exchange(src[x], src[x-1], src[x+1]) }

//braid:kernel
func transport2(y, x kernel.Index, dst, src kernel.Mat[parcel]) {
	dst.Set(y, x, exchange(src.At(y, x), src.At(y-1, x), src.At(y+1, x+1)))
}

//braid:kernel
func transport3(z, y, x kernel.Index, dst, src kernel.Vol[parcel]) {
	dst.Set(z, y, x, exchange(src.At(z, y, x), src.At(z-1, y, x+1), src.At(z, y+1, x)))
}

// accelerate1 stores one field, and reads another of the neighbours, so both grids may be the same.
//
//braid:kernel
func accelerate1(x kernel.Index, dst, src []parcel) {
	dst[x].Speed += int16(src[x+1].Mass - 3*src[x-1].Mass)
}

//braid:kernel
func accelerate2(y, x kernel.Index, dst, src kernel.Mat[parcel]) {
	dst.Ptr(y, x).Speed += int16(src.Ptr(y+1, x).Mass - 3*src.Ptr(y, x-1).Mass)
}

//braid:kernel
func accelerate3(z, y, x kernel.Index, dst, src kernel.Vol[parcel]) {
	dst.Ptr(z, y, x).Speed += int16(src.Ptr(z+1, y, x).Mass - 3*src.Ptr(z, y-1, x-1).Mass)
}

// automaton1 is a cellular automaton whose patterns seldom die out.
//
//braid:kernel
func automaton1(x kernel.Index, dst, src []bool) { dst[x] = src[x-1] != (src[x] || src[x+1]) }

//braid:kernel
func automaton2(y, x kernel.Index, dst, src kernel.Mat[bool]) {
	alive := 0
	for dy := -1; dy <= 1; dy++ {
		for dx := -1; dx <= 1; dx++ {
			if src.At(y+dy, x+dx) {
				alive++
			}
		}
	}
	dst.Set(y, x, alive%2 == 1 || alive == 4)
}

//braid:kernel
func automaton3(z, y, x kernel.Index, dst, src kernel.Vol[bool]) {
	dst.Set(z, y, x, src.At(z-1, y, x) != (src.At(z, y+1, x) || src.At(z, y, x-1)))
}

// damping is the most that a sweep of Jacobi's method leaves of a change, so that it is sure to converge.
const damping = 0.9

func relaxAt(a kernel.Mat[float32], y, x int) (v, change float32) {
	v = float32(damping / 4 * (a.At(y-1, x) + a.At(y+1, x) + a.At(y, x-1) + a.At(y, x+1)))
	return v, max(v-a.At(y, x), a.At(y, x)-v)
}

// jacobiAny writes the loop's condition itself.
//
//braid:kernel
func jacobiAny(y, x kernel.Index, next, a kernel.Mat[float32], tolerance float32, again *kernel.Any) {
	v, change := relaxAt(a, y, x)
	next.Set(y, x, v)
	again.Add(change > tolerance)
}

//braid:kernel
func jacobiAll(y, x kernel.Index, next, a kernel.Mat[float32], tolerance float32, settled *kernel.All) {
	v, change := relaxAt(a, y, x)
	next.Set(y, x, v)
	settled.Add(change <= tolerance)
}

//braid:kernel
func jacobiMax(y, x kernel.Index, next, a kernel.Mat[float32], residual *kernel.Max[float32]) {
	v, change := relaxAt(a, y, x)
	next.Set(y, x, v)
	residual.Add(change)
}

//braid:kernel
func untilSettled(sweeps *int, settled, again *bool) {
	*sweeps++
	*again = !*settled
}

//braid:kernel
func untilSmall(sweeps *int, residual *float32, tolerance float32, again *bool) {
	*sweeps++
	*again = *residual > tolerance
}

package blocked

// These kernels work on integers that wrap, so that every cell keeps changing and any wrong neighbour shows.

import "github.com/braid-gpu/braid/kernel"

//braid:kernel
func spread(i, j kernel.Index, next, a kernel.Mat[int]) {
	next.Set(i, j, a.At(i-1, j)+3*a.At(i+1, j)+5*a.At(i, j-1)+7*a.At(i, j+1)+1)
}

//braid:kernel
func copyBack(i, j kernel.Index, a, next kernel.Mat[int]) { a.Set(i, j, next.At(i, j)) }

//braid:kernel
func bump(i, j kernel.Index, a kernel.Mat[int]) { a.Set(i, j, a.At(i, j)+1) }

//braid:kernel
func countTo(done *int, again *bool, limit int) {
	*done++
	*again = *done < limit
}

// creep moves a front one cell to the right in each sweep.
//
//braid:kernel
func creep(i, j kernel.Index, next, a kernel.Mat[int], moved *kernel.Any, settled *kernel.All) {
	v := max(a.At(i, j), a.At(i, j-1))
	next.Set(i, j, v)
	moved.Add(v != a.At(i, j))
	settled.Add(v == a.At(i, j))
}

type peak struct {
	value, where int
}

func (peak) Identity() peak { return peak{value: -1 << 63} }

func (p peak) Combine(q peak) peak {
	if q.value > p.value || q.value == p.value && q.where < p.where {
		return q
	}
	return p
}

//braid:kernel
func survey(i, j kernel.Index, a kernel.Mat[int], sum *kernel.Sum[int], least *kernel.Min[int], top *kernel.Reduce[peak]) {
	sum.Add(a.At(i, j))
	least.Add(a.At(i, j))
	top.Add(peak{a.At(i, j), i*a.Cols() + j})
}

//braid:kernel
func digest(history, sum, least *int, top *peak) {
	*history = *history*31 + *sum + *least + top.value + top.where
}

//braid:kernel
func leap(i kernel.Index, next, now, before []int32) {
	next[i] = now[i-2] + 3*now[i+1] - before[i]
}

//braid:kernel
func wrapAround(i, j kernel.Index, next, a kernel.Mat[int32]) {
	rows, cols := a.Rows(), a.Cols()
	next.Set(i, j, a.At((i+rows-1)%rows, (j+1)%cols)+3*a.At(i, (j+cols-2)%cols)+5*a.At((i+1)%rows, j))
}

//braid:kernel
func clampFlat(i, j kernel.Index, next, a []int, rows, cols int) {
	next[i*cols+j] = a[max(i-2, 0)*cols+j] + 3*a[min(i+1, rows-1)*cols+max(j-1, 0)] + 5*a[i*cols+min(j+2, cols-1)]
}

//braid:kernel
func mirrorEdges(k kernel.Index, a kernel.Mat[int]) {
	last := a.Rows() - 1
	a.Set(0, k, a.At(1, k))
	a.Set(last, k, a.At(last-2, k))
}

//braid:kernel
func mirrorSide(k kernel.Index, a kernel.Mat[int]) { a.Set(k, 0, a.At(k, 1)) }

//braid:kernel
func inject(a kernel.Mat[int], step *int) {
	*step++
	a.Set(a.Rows()/2, 2, a.At(a.Rows()/2, 2)+*step**step)
}

// checker updates the cells of one colour in place.
//
//braid:kernel
func checker(i, j kernel.Index, a, gain kernel.Mat[int], colour int) {
	if (i+j)%2 == colour {
		a.Set(i, j, gain.At(i, j)*a.At(i-1, j)+3*a.At(i+1, j)+5*a.At(i, j-1)+7*a.At(i, j+1))
	}
}

// masked leaves alone, and does not read, the cells that are closed. It reads only rows that it does not write.
//
//braid:kernel
func masked(i, j kernel.Index, a, from kernel.Mat[int], isOpen kernel.Mat[bool]) {
	if isOpen.At(i, j) {
		a.Set(i, j, from.At(i-1, j)+from.At(i+1, j))
	}
}

// raise writes a cell only if its data say so.
//
//braid:kernel
func raise(i, j kernel.Index, a, from kernel.Mat[int]) {
	if v := from.At(i-1, j) % 1000; v > a.At(i, j) {
		a.Set(i, j, v)
	}
}

//braid:kernel
func raiseBlindly(i, j kernel.Index, a, from kernel.Mat[int]) {
	if v := from.At(i-1, j); v%2 == 0 {
		a.Set(i, j, v)
	}
}

var (
	dx       = [...]int{0, 1, 0, -1}
	dy       = [...]int{1, 0, -1, 0}
	opposite = [...]int{2, 3, 0, 1}
)

//braid:kernel
func collide(y, x kernel.Index, collided, f kernel.Vol[int32]) {
	var total int32
	for q := range len(dx) {
		total += f.At(q, y, x)
	}
	for q := range len(dx) {
		collided.Set(q, y, x, total+int32(2*q+1)*f.At(q, y, x))
	}
}

// stream pushes to the neighbours, and bounces back from those that are solid.
//
//braid:kernel
func stream(y, x kernel.Index, f, collided kernel.Vol[int32], solid kernel.Mat[bool]) {
	if solid.At(y, x) {
		return
	}
	for q := range len(dx) {
		toY, toX := (y+dy[q]+f.Rows())%f.Rows(), (x+dx[q]+f.Cols())%f.Cols()
		if solid.At(toY, toX) {
			f.Set(opposite[q], y, x, collided.At(q, y, x))
		} else {
			f.Set(q, toY, toX, collided.At(q, y, x))
		}
	}
}

type cell struct {
	Heat   int32
	IsWet  bool
	Unused [3]int8
}

// upwind chooses its neighbour by its data.
//
//braid:kernel
func upwind(i kernel.Index, next, a []cell) {
	from := i + 1
	if a[i].IsWet {
		from = i - 1
	}
	next[i].Heat = 3*a[from].Heat + a[i].Heat + 1
	next[i].IsWet = a[from].Heat&4 != 0
}

//braid:kernel
func diffuse(i, j, k kernel.Index, next, u kernel.Vol[int32]) {
	next.Set(i, j, k, u.At(i-1, j, k)+3*u.At(i, j+1, k)+5*u.At(i, j, k-1)+7*u.At(i, j, k))
}

// lookBack chooses its neighbour by its data. No box of its indices is free of the test, which only the first one needs.
//
//braid:kernel
func lookBack(i, j kernel.Index, next, a []int, cols int) {
	own := i*cols + j
	v := a[own] + a[own+cols]
	if from := own - v&1; from >= 0 {
		v += 3 * a[from]
	}
	next[own] = v + 1
}

// guardRows tests a flat position, and not its row.
//
//braid:kernel
func guardRows(i, j kernel.Index, next, a []int, cols int) {
	own := i*cols + j
	v := a[own] + 1
	if own-cols >= 0 {
		v += 3 * a[own-cols]
	}
	if own+cols < len(a) {
		v += 5 * a[own+cols]
	}
	next[own] = v
}

//braid:kernel
func triangle(i, j kernel.Index, next, a kernel.Mat[int]) {
	v := a.At(i, j) + 1
	if j > i {
		v += 3 * a.At(i, j-1)
	}
	next.Set(i, j, v)
}

//braid:kernel
func columnFirst(x, y kernel.Index, next, a kernel.Mat[int]) {
	next.Set(y, x, a.At(y-1, x)+3*a.At(y, x+1))
}

//braid:kernel
func addViews(i, j kernel.Index, sum, a, b kernel.Mat[int]) { sum.Set(i, j, a.At(i, j)+3*b.At(i, j)) }

//braid:kernel
func copyFlat(i kernel.Index, dst, src []int) { dst[i] = src[i] }

//braid:kernel
func shiftFlat(i kernel.Index, before, now, next []int) {
	before[i] = now[i]
	now[i] = next[i]
}

// spreadFlat has one index for all the cells.
//
//braid:kernel
func spreadFlat(k kernel.Index, next, a []int, cols int) {
	i, j := k/cols, k%cols
	if i == 0 || j == 0 || i == len(a)/cols-1 || j == cols-1 {
		return
	}
	next[k] = a[k-1] + 3*a[k+1] + 5*a[k-cols] + 7*a[k+cols] + i*j
}

// wrapFlat has one index too, and reads a table.
//
//braid:kernel
func wrapFlat(k kernel.Index, next, a kernel.Mat[int]) {
	rows, cols := a.Rows(), a.Cols()
	i, j := k/cols, k%cols
	next.Set(i, j, a.At((i+1)%rows, j)+3*a.At(i, (j+cols-1)%cols)+opposite[a.At(i, j)&3])
}

type volume struct{ nx, ny, nz int }

//braid:kernel
func diffuseFlat(k kernel.Index, next, u []int32, v volume) {
	x, y, z := k%v.nx, k/v.nx%v.ny, k/(v.nx*v.ny)
	sum := u[k] + 1
	if x > 0 {
		sum += 3 * u[k-1]
	}
	if y < v.ny-1 {
		sum += 5 * u[k+v.nx]
	}
	if z > 0 {
		sum += 7 * u[k-v.nx*v.ny]
	}
	next[k] = sum
}

//braid:kernel
func blendFlat(k kernel.Index, a, next []int, change *kernel.Sum[int]) {
	change.Add(next[k] - a[k])
	a[k] += 3*next[k] + k
}

// mirrorFloats only moves its numbers, so even a NaN keeps its bits.
//
//braid:kernel
func mirrorFloats(i kernel.Index, next, a []complex64, age []uint8) {
	next[i] = complex(imag(a[i-1]), real(a[i+1]))
	age[i]++
}

// runOver reads the end of the row before, in its first column.
//
//braid:kernel
func runOver(i, j kernel.Index, next, a []int, cols int) {
	next[i*cols+j] = a[i*cols+j-1] + a[i*cols+max(j-1, 0)]
}

// channel has walls above and below, and wraps from side to side.
//
//braid:kernel
func channel(i, j kernel.Index, next, a kernel.Mat[int]) {
	sum := 1
	for down := -1; down <= 1; down++ {
		for right := -1; right <= 1; right++ {
			sum = 3*sum + a.At(min(max(i+down, 0), a.Rows()-1), (j+right+a.Cols())%a.Cols())
		}
	}
	next.Set(i, j, sum)
}

// drift is in a channel too, and its data choose the direction.
//
//braid:kernel
func drift(i, j kernel.Index, next, a kernel.Mat[int]) {
	down := a.At(i, j) & 1
	next.Set(i, j, 3*a.At(min(i+down, a.Rows()-1), (j+1)%a.Cols())+a.At(i, j)>>1)
}

// The rest keep a loop from being blocked.

//braid:kernel
func gather(i, j kernel.Index, next, a kernel.Mat[int]) { next.Set(i, j, a.At(i-1, a.At(i, j))) }

//braid:kernel
func reachFar(i, j kernel.Index, next, a kernel.Mat[int]) {
	next.Set(i, j, a.At(i-1, j)+a.At(i, min(j+12, a.Cols()-1)))
}

//braid:kernel
func transpose(i, j kernel.Index, next, a kernel.Mat[int]) { next.Set(i, j, a.At(j, i)) }

//braid:kernel
func tally(i, j kernel.Index, a kernel.Mat[int], total *int) { kernel.AtomicAdd(total, a.At(i, j)) }

//braid:kernel
func normalise(i, j kernel.Index, a kernel.Mat[int], by *int) { a.Set(i, j, a.At(i, j)-*by) }

//braid:kernel
func flag(i, j kernel.Index, a kernel.Mat[int], found *bool) {
	if a.At(i, j) == 0 {
		*found = true
	}
}

//braid:kernel
func iterate(i, j kernel.Index, a kernel.Mat[int]) {
	for a.At(i, j) > 100 {
		a.Set(i, j, a.At(i, j)/2)
	}
}

//braid:kernel
func probe(a kernel.Mat[int], seen *int) { *seen += a.At(2, 2) }

//braid:kernel
func complain(i, j kernel.Index, a kernel.Mat[int]) {
	if a.At(i, j) == 0 {
		panic("the grid has a hole")
	}
}

//braid:kernel
func invert(i, j kernel.Index, a kernel.Mat[int]) { a.Set(i, j, 1000/a.At(i, j)) }

//braid:kernel
func swapRight(i, j kernel.Index, a kernel.Mat[int]) {
	if j%2 == 0 {
		left, right := a.At(i, j), a.At(i, j+1)
		a.Set(i, j, right)
		a.Set(i, j+1, left)
	}
}

//braid:kernel
func bumpFirst(i, j kernel.Index, a kernel.Mat[[17]int]) { a.Row(i)[j][0]++ }

// Package rowloop is the inside of package abi/row: what a kernel's row loops are given, and how they are called.
//
// Generated files rely on the meaning of every exported field and method of [State] and [Arg].
package rowloop

// A Loop does a kernel's work for the indices of a row from j on, and returns the first that it has not done.
// That is end at the most. A scalar loop does at least one index. A vector loop does whole vectors, and may do none.
//
// In a kernel that takes a thread, a row is the threads of a block that differ only in x.
type Loop = func(r *State, j, end int) int

// A State describes the row that a loop works on. Its addresses are plain
// integers, since the sums made of them may point outside the memory that they are from.
type State struct {
	// Index holds the kernel's indices, apart from the last.
	Index [4]int
	// Place holds what a thread can ask about its launch, apart from its own x, in the order of the IR's places.
	Place [12]int
	// Args has an entry for each parameter of the kernel's IR.
	Args []Arg

	// Scratch is the address of memory that lasts for a block or a tile.
	Scratch int
	// Lane plus an index of the row is the number of that index in its block or tile, and is below MaxLanes.
	Lane int

	loops, vectors []Loop
	from, to       int // the indices of the tile or of each row of the block
}

// An Arg says where a parameter is. The memory of a reduction has a word of 8 bytes for the total of each of its fields.
type Arg struct {
	Address int
	Extents [4]int
	Strides [4]int // in bytes
}

// MaxLanes is the most threads in a block, and the most indices in a tile.
const MaxLanes = 1024

// The places that [State.Each] sets or reads.
const (
	threadY, threadZ   = 1, 2
	threadsY, threadsZ = 7, 8
)

// A Failure is the panic of a loop in which a check has failed, or which has come to a panic of the kernel.
type Failure struct {
	Check int // its number among the checks and panics of the kernel's IR
	Index int // within the row
	X, Y  int // the operands of a check; for a panic, X is 1 if the index must run again for Go to word the message
}

// Fail ends the work of index j with a fault. It has a result so that a loop can end with it.
func (r *State) Fail(check, j, x, y int) int { panic(Failure{Check: check, Index: j, X: x, Y: y}) }

// Each runs one of the kernel's loops for each index of the tile, or for each thread of the block.
func (r *State) Each(loop int) {
	width := r.to - r.from
	r.Lane = -r.from
	for z := range max(r.Place[threadsZ], 1) {
		for y := range max(r.Place[threadsY], 1) {
			r.Place[threadY] = y
			r.Place[threadZ] = z
			r.runRow(loop)
			r.Lane += width
		}
	}
}

// fewestLanes is the length of the shortest vector.
const fewestLanes = 4

// runRow gives the vector loop all that it takes, and the scalar loop the rest. Where the vector loop stops, as
// at a border, the scalar one does a few indices. It does twice as many each time that this has not helped.
func (r *State) runRow(loop int) {
	scalar := r.loops[loop]
	var vector Loop
	if loop < len(r.vectors) {
		vector = r.vectors[loop]
	}
	detour := 1
	for j, end := r.from, r.to; j < end; {
		stop := end
		if vector != nil && end-j >= fewestLanes {
			reached := vector(r, j, end)
			if reached > j {
				detour = 1
				j = reached
			}
			if end-j >= detour+2*fewestLanes {
				stop = j + detour
			}
			detour *= 2
		}
		for j < stop {
			j = scalar(r, j, stop)
		}
	}
}

// A Program is the row loops of one kernel.
type Program struct {
	Loops []Loop
	// Vectors is nil, or has the vector form of each loop, or nil for one that has none.
	Vectors []Loop
	// Steps calls [State.Each] for the loops in the order in which they must run. It is nil if there is just one, which runs once.
	Steps func(*State)
}

// Run does the work of a tile or a row that has some indices, or of a block whose rows have.
func (p *Program) Run(r *State, from, to int) {
	r.loops = p.Loops
	r.vectors = p.Vectors
	r.from = from
	r.to = to
	if p.Steps == nil {
		r.Each(0)
	} else {
		p.Steps(r)
	}
}

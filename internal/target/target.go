// Package target describes a device to the stages that plan and compile work for it.
//
// A description has three parts: what the device can do ([Capabilities]), how large it
// is ([Properties]), and the numbers at which Braid changes its approach ([Thresholds]).
// A back end states the first two. The third comes from the table for its kind of
// device, which is [GPU] or [CPU].
//
// No threshold comes from timing at run time. Thresholds decide what is fused and how
// a launch is shaped, and so the order of a float sum, which must be the same in every run.
package target

// A Target is all that planning and compiling know of a device. It is plain data, so
// a test may take one from a table and change any field.
type Target struct {
	Capabilities
	Properties
	Thresholds
}

// Capabilities says what a back end can do. The zero value can do none of it.
//
// Braid works around a missing capability of the first group, at some cost in speed. It
// cannot for the second group, and refuses a kernel that needs more with an UnsupportedError.
type Capabilities struct {
	// Conditionals is set if the device runs branches and loops alone. Otherwise the host steers them.
	Conditionals bool
	// Switches is set if one node of a graph can choose among several bodies. Otherwise each case is tested in turn.
	Switches bool
	// PersistentLoops is set if one kernel can run a loop's body pass after pass, as a plan.Persistent.
	PersistentLoops bool
	// GridBarriers is set if a kernel in a loop can be launched cooperatively, so that its blocks
	// can wait for each other. Otherwise only a loop that fits one block can be persistent.
	GridBarriers bool
	// Folding is set if the last block of a launch can go on to run another kernel, as a plan.Folded.
	Folding bool
	// FusesIR is set if a fused launch runs as one kernel made from the IR of its parts, so that
	// a temporary can live in registers. Otherwise the parts' Go functions take turns on its memory.
	FusesIR bool
	// RunsBands is set if several tasks can take turns on a band of rows, as a plan.Banded.
	RunsBands bool

	// WarpSize is how many threads can shuffle and vote together. A kernel that does, or that
	// has a reduction, needs 32. A back end with wider ones must run them as several of 32.
	WarpSize int
	// SharedBytes is how much shared memory a kernel may declare for each block.
	SharedBytes int
	// Float64 is set if kernels can compute with float64.
	Float64 bool
}

// Properties is the size of a device. The fields of the other kind of device are zero.
type Properties struct {
	// Multiprocessors is the number of a GPU's units that run blocks.
	Multiprocessors int
	// ThreadsPerMultiprocessor is how many threads each of those can hold at once.
	ThreadsPerMultiprocessor int
	// RegistersPerMultiprocessor is how many registers of 4 bytes those threads have in all.
	RegistersPerMultiprocessor int
	// LaunchSharedBytes is the most shared memory that a block can have, if its launch asks for that.
	LaunchSharedBytes int
	// Float64Slowdown is how many times as long arithmetic takes on float64 as on float32.
	Float64Slowdown int
	// CacheBytes is the size of the cache that a GPU's multiprocessors share.
	CacheBytes int

	// Cores is how many goroutines a CPU runs at once.
	Cores int
}

// IsCPU reports whether the device is the host's processor.
func (p Properties) IsCPU() bool { return p.Cores > 0 }

// ResidentThreads returns how many threads a GPU can hold at once.
func (p Properties) ResidentThreads() int { return p.Multiprocessors * p.ThreadsPerMultiprocessor }

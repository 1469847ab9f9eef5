package ir

// This file holds what is particular to the IR of one thread, which the schedule stage
// writes and an emitter prints. Generated files never hold it, so it has no format version.
//
// Such a kernel is Scheduled. It has no indices, arrays, reductions or checks. It reads the
// words of one argument, computes raw addresses, and says how it waits for other threads:
//
//	v0 = builtin u32 thread.x
//	v1 = word u64 8
//	v2 = const u32 4
//	v3 = muladdwide u64 v0 v2 v1
//	v4 = read f32 global.readonly 0 v3
//
// Its first parameter is that argument, an aggregate. The others are shared and local
// memory, which starts with unspecified contents. Each starts at a multiple of VectorBytes,
// and is rounded up to one. A function that it invokes has scalar parameters instead.

import (
	"strconv"
	"strings"
)

const (
	// WarpSize is the number of threads that shuffle and vote together. A thread's lane is its place in its warp.
	WarpSize = 32
	// VectorBytes is the widest Read or Write.
	VectorBytes = 16
)

// An EntryPoint holds what an emitter must know of a scheduled kernel, beside its instructions.
type EntryPoint struct {
	// MaxThreads is the most that a block will have.
	MaxThreads int
	// FullRegisterBudget is set if one block may take all the registers of a multiprocessor.
	FullRegisterBudget bool
	// UniformBarriers is set if all the threads of a block always come to the same SyncBlock, which then assembles faster.
	UniformBarriers bool
	// ResidentBlocks, unless it is 0, is how many blocks must fit a multiprocessor. They may take all its registers.
	ResidentBlocks int
	// SharedFromLaunch is 0, or the one shared parameter whose memory a launch supplies. Only that may exceed [MaxSharedBytes].
	SharedFromLaunch int
	// Functions are what Invoke may name. The back end supplies any that is not here.
	Functions []*Kernel
}

// LaunchSharedBytes returns the size of the shared memory that a scheduled kernel gets from its launch, which is usually 0.
func (k *Kernel) LaunchSharedBytes() int {
	if k.Entry.SharedFromLaunch == 0 {
		return 0
	}
	return k.Params[k.Entry.SharedFromLaunch].PaddedBytes()
}

// PlaceLane is the one place that Builtin can read and Place cannot.
const PlaceLane = numPlaces

// A Space is a kind of memory. An address means something only in its own space.
type Space uint8

// The spaces.
const (
	GlobalSpace   Space = iota // the device's memory, and the host's where the device can reach it
	SharedSpace                // a block's own
	LocalSpace                 // a thread's own
	ArgumentSpace              // the kernel's argument, which cannot be written
)

// AddressType returns the type of the space's addresses.
func (s Space) AddressType() Type {
	if s == SharedSpace {
		return U32
	}
	return U64
}

// SpaceOf returns the space that holds the memory of a parameter with some role.
func SpaceOf(role Role) Space {
	switch role {
	case Scalar:
		return ArgumentSpace
	case Shared:
		return SharedSpace
	case Local:
		return LocalSpace
	}
	return GlobalSpace
}

// An Order says what an access promises about those of other threads.
type Order uint8

// The orders. With the first three, an access must not race with a write of another thread.
const (
	Plain    Order = iota // may use the multiprocessor's cache, which other multiprocessors do not update
	ReadOnly              // reads memory that nothing writes while the kernel runs
	Uncached              // reads past the multiprocessor's cache

	Volatile       // is made exactly where it stands, and is never dropped
	Relaxed        // is atomic, and orders nothing else
	Acquire        // is atomic, and what follows it sees all that came before the release whose value it reads
	Release        // is atomic, and publishes all that came before it
	AcquireRelease // is both

	// Sequential is only for an Atomic or a Fence. It acquires and
	// releases, and all threads see those that have it in one order.
	Sequential
)

// IsAtomic reports whether accesses with the order may meet on one address.
func (o Order) IsAtomic() bool {
	return o == Relaxed || o == Acquire || o == Release || o == AcquireRelease
}

// A Scope says which threads an atomic access or a fence is ordered for.
type Scope uint8

// The scopes.
const (
	DeviceScope Scope = iota // all those of the device
	SystemScope              // the host's too
)

// Memory describes a Read, Write or Modify, or the scope of a Fence.
type Memory struct {
	Space Space
	Order Order
	Scope Scope
	// Vector is the number of neighbouring scalars, 2 or 4, that a Read or Write accesses
	// at once. It is 0 for a single one. The address is a multiple of the size of them all.
	Vector uint8
	// Part is 1 or 2 for an atomic Read or Modify of the aligned U32 around so many bytes, and otherwise 0.
	// The address is that of those bytes, and Imm is 0. The rest of the word may belong to
	// another array or to none, and any thread may store to it. A Modify must not change it.
	Part uint8
}

var (
	spaceNames = [...]string{GlobalSpace: "global", SharedSpace: "shared", LocalSpace: "local", ArgumentSpace: "argument"}
	orderNames = [...]string{
		ReadOnly: "readonly", Uncached: "uncached", Volatile: "volatile",
		Relaxed: "relaxed", Acquire: "acquire", Release: "release", AcquireRelease: "acquirerelease",
		Sequential: "sequential",
	}
)

// String returns the word of the text form, which leaves out what is usual.
func (m Memory) String() string {
	parts := []string{spaceNames[m.Space]}
	if m.Order != Plain {
		parts = append(parts, orderNames[m.Order])
	}
	if m.Scope == SystemScope {
		parts = append(parts, "system")
	}
	if m.Vector > 0 {
		parts = append(parts, "x"+strconv.Itoa(int(m.Vector)))
	}
	if m.Part > 0 {
		parts = append(parts, "part"+strconv.Itoa(int(m.Part)))
	}
	return strings.Join(parts, ".")
}

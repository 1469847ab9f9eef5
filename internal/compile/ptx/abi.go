package ptx

// This file is the contract between emitted code and the host.

import (
	"slices"
	"structs"
	"unsafe"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Link, in device memory, leads kernels to the stream that runs them. A graph
// has a link of its own, which is overwritten when the graph changes streams.
type Link struct {
	_       structs.HostLayout
	Claim   uint64 // the address of the stream's Failure
	Mailbox uint64
}

// The states of a stream's first fault. The host resets it when it has read the mailbox.
const (
	faultAbsent   = iota
	faultClaimed  // a thread has the right to put its details in the mailbox
	faultReported // the host can see that there is one, so kernels may skip their work
)

// A Failure follows every link in device memory. That of a stream is the one that Claim leads to.
// That of a graph is copied along with the link, and set by those of the graph's threads that fault.
type Failure struct {
	_     structs.HostLayout
	State uint32 // of the stream's first fault
	_     [VectorBytes - 4]byte
	Sink  [VectorBytes]byte // takes the stores of kernels that are skipped
}

// A Mailbox is in host memory that the device can address, so that the host can
// stop a loop and look for a fault without calling the driver.
type Mailbox struct {
	_                  structs.HostLayout
	Faulted, Suspended uint32 // set by the device
	Cancelled, Pause   uint32 // set by the host

	// The first fault.
	Origin, Module, Site uint64
	X, Y                 uint64
	Pass                 uint64 // of the innermost loop on the device, or 0
	Index                [ir.MaxRank]int64

	Clock uint64 // nanoseconds, written by the clock kernel
	Log   uint64 // the address of a Log
	Taken uint32 // how many faults the host has read; for its own use
}

// A Log collects printed lines in device memory. Each is a word holding
// Module<<32 | Site, followed by its arguments.
type Log struct {
	_     structs.HostLayout
	Used  uint64 // counts the words that did not fit, too
	Words [1<<17 - 1]uint64
}

// LinkedBytes is how much a graph copies from its stream's link on: that, and the state of its [Failure].
const LinkedBytes = int(linkFault + unsafe.Sizeof(Failure{}.State))

const (
	linkFault        = unsafe.Sizeof(Link{}) + unsafe.Offsetof(Failure{}.State)
	linkSink         = unsafe.Sizeof(Link{}) + unsafe.Offsetof(Failure{}.Sink)
	linkMailbox      = unsafe.Offsetof(Link{}.Mailbox)
	mailboxLog       = unsafe.Offsetof(Mailbox{}.Log)
	logCapacityWords = len(Log{}.Words)
)

// A Word is eight bytes of an entry point's argument. A module lists those that it uses.
type Word struct {
	Kind              WordKind
	Stage, Param, Dim int
}

// WordKind says what the host must put in a word.
type WordKind uint8

// The kinds of word.
const (
	LinkAddress   WordKind = iota
	LoopSlot               // the address of the Slot of the innermost loop around the launch, or 0
	ModuleID               // copied to the mailbox on a fault; not zero
	Scratch                // the address of ScratchBytes of memory that starts zeroed
	Decision               // word Dim of those that follow the control block in the argument of EntryAgain
	ScalarAddress          // of a loop's scalar Param

	// The rest concern a stage.

	Origin // the site of part Param; copied to the mailbox on a fault

	Start    // of the range in Dim
	Count    // of its indices in Dim
	Skip     // how far before the start of the last dimension the tiles begin
	Tiles    // in all
	Across   // the tiles in Dim
	LogWidth // the binary logarithm of a block's threads in Dim

	Bits      // of scalar Param
	Aggregate // word Dim of Param
	Address   // of Param's first element in phase Dim
	Extent    // of Param in Dim
	Stride    // of Param in Dim, in bytes
)

// ScratchBytes returns the memory that a launch needs to find its last block and
// combine its blocks' results.
func ScratchBytes(k *ir.Kernel, blocks int) int { return 8 + 8*reductionFields(k)*blocks }

func reductionFields(k *ir.Kernel) (n int) {
	for _, p := range k.Params {
		if p.Role == ir.Reduction {
			n += max(1, len(p.Fields))
		}
	}
	return n
}

// slot returns where a word is in the argument, adding it if it is new.
func (e *emitter) slot(w Word) int {
	i := slices.Index(e.words, w)
	if i < 0 {
		i, e.words = len(e.words), append(e.words, w)
	}
	return 8 * i
}

// word loads a word, or its low bytes.
func (e *emitter) word(t ir.Type, w Word) string { return e.load(t, "param", at("args", e.slot(w))) }

// word loads one that may concern the stage.
func (s *stage) word(t ir.Type, w Word) string {
	if w.Kind >= Origin {
		w.Stage = s.number
	}
	return s.emitter.word(t, w)
}

// series returns where n words start in the argument that differ only in Dim.
func (s *stage) series(kind WordKind, param, n int) int {
	for dim := range n {
		s.slot(Word{kind, s.number, param, dim})
	}
	return s.slot(Word{kind, s.number, param, 0})
}

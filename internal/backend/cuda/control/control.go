// Package control holds the few kernels that are written by hand in PTX, because only
// the CUDA back end needs them. One thread runs each, and like any kernel it takes an array of words.
//
// Most of them steer the conditional nodes of a graph. A graph with loops can be suspended between
// two passes and launched again to carry on, because some driver calls wait until the device is idle.
// Each loop, each branch around one, and each group of nodes beside them keeps its progress
// in a [Slot]. Once a loop has suspended, nothing more starts, so the launch ends.
//
// In the PTX files, a name in angle brackets stands for an offset or a constant; see constants.go.
package control

import (
	_ "embed"
	"structs"

	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/compile/schedule"
)

// The entry points. The PTX files list the words that each takes.
const (
	Begin  = "braid_begin"  // starts a graph with loops, afresh unless it is suspended
	Enter  = "braid_enter"  // decides on a loop's first pass
	Again  = "braid_again"  // decides on each later one
	Once   = "braid_once"   // runs a group of nodes unless it has run
	Choose = "braid_choose" // picks a branch's case
	Idle   = "braid_idle"   // does nothing

	Guard = "braid_guard" // lets a conditional node run unless its stream has a fault
	Clock = "braid_clock" // writes the device's time to a mailbox
	Stamp = "braid_stamp" // logs a word and the time, unless the log is full
)

var (
	//go:embed decide.ptx
	decideSource string
	//go:embed steer.ptx
	steerSource string
	//go:embed guard.ptx
	guardSource string
	//go:embed clock.ptx
	clockSource string
	//go:embed stamp.ptx
	stampSource string
)

// A Module is kernels that are loaded together.
type Module struct {
	Entries []string
	source  string
}

// Text returns the module's PTX.
func (m Module) Text() string { return ptx.Preamble + constants().Replace(m.source) }

// ClockModule is the module of [Clock].
var ClockModule = Module{[]string{Clock}, clockSource}

// Modules returns them all. They are apart so that each is assembled only if it is needed,
// and because a driver without conditional nodes cannot load those that steer one.
func Modules() []Module {
	return []Module{
		{[]string{Begin, Enter, Again, Once, Choose, Idle}, decideSource + steerSource},
		{[]string{Guard}, decideSource + guardSource},
		ClockModule,
		{[]string{Stamp}, stampSource},
	}
}

// DecideFunctions returns the PTX of [schedule.DecideFunction] and of the functions that it calls.
// It does the work of [Again], for a kernel that ends a loop's body.
func DecideFunctions() string { return constants().Replace(decideSource) }

// A Header starts a graph's state in device memory. The graph's slots follow it,
// each loop's directly before those within that loop.
type Header struct {
	_ structs.HostLayout
	schedule.Link
	schedule.Failure
	Suspended uint32 // a loop has ended this launch early, and the next is to carry on
	Stopped   uint32 // the host has cancelled the graph
	Polled    uint64 // when the mailbox was last read
	Began     uint64 // when this launch did
}

// A Slot is the progress of one conditional node in the current pass of the loop around it.
type Slot struct {
	_        structs.HostLayout
	Progress uint64 // fresh, inside or done
	Left     uint64 // the passes that a counted loop has left, or the case that a branch took
	Pass     uint64 // the current one of a loop, counted from 1
}

// The progress of a slot.
const (
	fresh  = iota // the node has not been entered
	inside        // it has, and is entered again if the graph resumes
	done          // it is skipped if the graph resumes
)

// StreamState is the device memory that the Claim of a stream's link leads to.
type StreamState struct {
	_ structs.HostLayout
	schedule.Failure
	Stamps   uint32 // how many entries of the stamp log are taken
	StampLog uint64 // the address of the entries, which are page-locked
}

// A StampEntry is complete once neither field is 0.
type StampEntry struct {
	_          structs.HostLayout
	Word, Time uint64
}

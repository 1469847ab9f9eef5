package ptx

// This file describes the kernels that steer conditional nodes.
//
// A graph with loops can be suspended between two passes and launched again to
// carry on, because some driver calls wait until the device is idle. Each loop,
// each branch around one, and each group of nodes beside them keeps its progress
// in a Slot. Once a loop has suspended, nothing more starts, so the launch ends.

import (
	_ "embed"
	"fmt"
	"strings"
	"structs"
	"sync"
	"time"
	"unsafe"
)

//go:embed control.ptx
var control string

//go:embed decide.ptx
var decide string

// DecisionWords follow the control block in the argument of [EntryAgain].
const DecisionWords = 4

// The entry points of [ControlModule], each to be run by one thread. They take
// an array of words, like kernels; control.ptx lists them.
const (
	EntryBegin  = "braid_begin"  // starts a graph with loops, afresh unless it is suspended
	EntryEnter  = "braid_enter"  // decides on a loop's first pass
	EntryAgain  = "braid_again"  // decides on each later one
	EntryOnce   = "braid_once"   // runs a group of nodes unless it has run
	EntryChoose = "braid_choose" // picks a branch's case
	EntryIdle   = "braid_idle"   // does nothing
)

// Control is a graph's state in device memory. Its slots follow it, each loop's
// directly before those within that loop.
type Control struct {
	_ structs.HostLayout
	Link
	Failure
	Suspended, Stopped uint32
	Polled             uint64 // when the mailbox was last read
	Began              uint64 // when this launch did
}

// A Slot is the progress of one conditional node in the current pass of the loop around it.
type Slot struct {
	_     structs.HostLayout
	Phase uint64 // fresh, inside or done
	Left  uint64 // the passes of a counted loop, or the case of a branch
	Pass  uint64 // the current one of a loop, counted from 1
}

// pollInterval spaces out a loop's reads of the mailbox, which cross the bus and
// can take longer than a whole pass.
const pollInterval = 250 * time.Microsecond

// turnLength is how long a graph with loops runs before it suspends itself. The
// driver spreads streams over a few hardware queues, and work that lands in the
// same queue as a loop cannot start until that launch ends.
const turnLength = 50 * time.Millisecond

// ControlModule returns the PTX of the control kernels.
func ControlModule() string { return preamble + decideFunctions() + withConstants(control) }

func decideFunctions() string { return withConstants(decide) }

func withConstants(text string) string { return constants().Replace(text) }

// constants replaces the names in angle brackets that the handwritten PTX uses.
var constants = sync.OnceValue(func() *strings.Replacer {
	var pairs []string
	for name, value := range map[string]uintptr{
		"Fresh": 0, "Inside": 1, "Done": 2,
		"PollNanoseconds":  uintptr(pollInterval),
		"TurnNanoseconds":  uintptr(turnLength),
		"Began":            unsafe.Offsetof(Control{}.Began),
		"ControlBytes":     unsafe.Sizeof(Control{}),
		"Suspended":        unsafe.Offsetof(Control{}.Suspended),
		"Stopped":          unsafe.Offsetof(Control{}.Stopped),
		"Polled":           unsafe.Offsetof(Control{}.Polled),
		"SlotBytes":        unsafe.Sizeof(Slot{}),
		"Left":             unsafe.Offsetof(Slot{}.Left),
		"Pass":             unsafe.Offsetof(Slot{}.Pass),
		"Cancelled":        unsafe.Offsetof(Mailbox{}.Cancelled),
		"MailboxSuspended": unsafe.Offsetof(Mailbox{}.Suspended),

		"FaultAbsent": faultAbsent, "FaultClaimed": faultClaimed, "FaultReported": faultReported,
		"LinkClaim":   unsafe.Offsetof(Link{}.Claim),
		"LinkMailbox": linkMailbox,
		"LinkFault":   linkFault,
		"Faulted":     unsafe.Offsetof(Mailbox{}.Faulted),
		"Origin":      unsafe.Offsetof(Mailbox{}.Origin),
		"Module":      unsafe.Offsetof(Mailbox{}.Module),
		"Site":        unsafe.Offsetof(Mailbox{}.Site),
		"X":           unsafe.Offsetof(Mailbox{}.X),
		"Y":           unsafe.Offsetof(Mailbox{}.Y),
		"MailboxPass": unsafe.Offsetof(Mailbox{}.Pass),
		"Index":       unsafe.Offsetof(Mailbox{}.Index),
	} {
		pairs = append(pairs, "<"+name+">", fmt.Sprint(value))
	}
	return strings.NewReplacer(pairs...)
})

package control

// This file gives the values of the names in angle brackets that the PTX files use.

import (
	"fmt"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/compile/schedule"
)

// pollInterval spaces out a loop's reads of the mailbox, which cross the bus and
// can take longer than a whole pass.
const pollInterval = 250 * time.Microsecond

// timeSlice is how long a graph with loops runs before it suspends itself. The
// driver spreads streams over a few hardware queues, and work that lands in the
// same queue as a loop cannot start until that launch ends.
const timeSlice = 50 * time.Millisecond

// constants returns what replaces each name with its value. A name with a dot is the offset of a field.
var constants = sync.OnceValue(func() *strings.Replacer {
	values := map[string]uintptr{
		"Fresh":            fresh,
		"Inside":           inside,
		"Done":             done,
		"PollNanoseconds":  uintptr(pollInterval),
		"SliceNanoseconds": uintptr(timeSlice),
		"StampCapacity":    backend.StampCapacity,

		"HeaderBytes":     unsafe.Sizeof(Header{}),
		"SlotBytes":       unsafe.Sizeof(Slot{}),
		"StampEntryBytes": unsafe.Sizeof(StampEntry{}),

		"Header.Began":         unsafe.Offsetof(Header{}.Began),
		"Header.Polled":        unsafe.Offsetof(Header{}.Polled),
		"Header.Stopped":       unsafe.Offsetof(Header{}.Stopped),
		"Header.Suspended":     unsafe.Offsetof(Header{}.Suspended),
		"Slot.Left":            unsafe.Offsetof(Slot{}.Left),
		"Slot.Pass":            unsafe.Offsetof(Slot{}.Pass),
		"StreamState.StampLog": unsafe.Offsetof(StreamState{}.StampLog),
		"StreamState.Stamps":   unsafe.Offsetof(StreamState{}.Stamps),

		"Failure.State":     unsafe.Offsetof(schedule.Failure{}.State),
		"Link.Claim":        unsafe.Offsetof(schedule.Link{}.Claim),
		"Mailbox.Cancelled": unsafe.Offsetof(schedule.Mailbox{}.Cancelled),
		"Mailbox.Clock":     unsafe.Offsetof(schedule.Mailbox{}.Clock),
		"Mailbox.Suspended": unsafe.Offsetof(schedule.Mailbox{}.Suspended),
	}
	var pairs []string
	for name, value := range values {
		pairs = append(pairs, "<"+name+">", fmt.Sprint(value))
	}
	return strings.NewReplacer(pairs...)
})

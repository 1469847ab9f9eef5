package bound

// This file finds the bindings of some memory by its address.

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"weak"
)

// An entry lists a Slice without keeping it, or its flow's memory, alive.
type entry struct {
	start uintptr
	class int // the memory is shorter than 1<<class bytes, and at least half that
	slice weak.Pointer[Slice]
}

var registry = struct {
	count atomic.Int64 // of the entries, for reading without the mutex

	mu sync.Mutex
	// classes holds the entries of each class, by address. Within a class, those that can reach
	// an address are next to each other, since none starts more than 1<<class bytes before it.
	classes [bits.UintSize][]entry
	writes  map[*write]bool // that are under way
}{writes: map[*write]bool{}}

func insert(e entry) {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	entries := registry.classes[e.class]
	registry.classes[e.class] = slices.Insert(entries, firstFrom(entries, e.start), e)
	registry.count.Add(1)
}

// remove does nothing for an entry that has been removed already.
func remove(e entry) {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	entries := registry.classes[e.class]
	for i := firstFrom(entries, e.start); i < len(entries) && entries[i].start == e.start; i++ {
		if entries[i] == e {
			registry.classes[e.class] = slices.Delete(entries, i, i+1)
			registry.count.Add(-1)
			return
		}
	}
}

// firstFrom returns the index of the first entry of a class that starts at an address or after it.
func firstFrom(entries []entry, address uintptr) int {
	i, _ := slices.BinarySearchFunc(entries, address, func(e entry, at uintptr) int { return cmp.Compare(e.start, at) })
	return i
}

// Overlapping returns the bindings that have some memory of an area. The gaps between a binding's rows are not its own.
func Overlapping(area Area) []*Slice {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	return overlapping(area)
}

// overlapping is Overlapping for a caller that holds the registry's mutex.
func overlapping(area Area) []*Slice {
	start, end := addressOf(area.hull()), endOf(area.hull())
	var found []*Slice
	for class, entries := range &registry.classes {
		if len(entries) == 0 {
			continue
		}
		earliest := start - min(start, 1<<class)
		candidates := entries[firstFrom(entries, earliest):firstFrom(entries, end)]
		for _, e := range candidates {
			if s := e.slice.Value(); s != nil && s.Whole.Overlaps(area) {
				found = append(found, s)
			}
		}
	}
	return found
}

//go:build race

package simt

import "runtime"

// DetectsRaces is set if Go's race detector is watching the CPU's accesses.
const DetectsRaces = true

// Unseen calls f, and hides from the race detector that it synchronises with other goroutines.
func Unseen(f func()) {
	runtime.RaceDisable()
	defer runtime.RaceEnable()
	f()
}

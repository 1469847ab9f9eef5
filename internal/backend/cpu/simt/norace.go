//go:build !race

package simt

// DetectsRaces is set if Go's race detector is watching the CPU's accesses.
const DetectsRaces = false

// Unseen calls f, and hides from the race detector that it synchronises with other goroutines.
func Unseen(f func()) { f() }

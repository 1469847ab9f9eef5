//go:build race

package bound

// A user who changes a slice after a flow has copied it gets a wrong result, yet makes no
// data race if the copying had ended. To the race detector the flow therefore goes on
// reading: a goroutine reads the memory, and nothing waits for it until the binding ends.

import (
	"runtime"
	"unsafe"
)

// A raceWatch is guarded by the registry's mutex.
type raceWatch struct{ readers []chan struct{} }

// start makes any change to an area a data race, until wait is called.
func (w *raceWatch) start(area Area) {
	done := make(chan struct{})
	go readWhileBound(area, done)
	w.readers = append(w.readers, done)
}

func readWhileBound(area Area, done chan<- struct{}) {
	for offset, bytes := range area.view.Runs {
		read(area.memory[offset:][:bytes])
	}
	close(done)
}

// read is a function of its own because a report leaves out the caller of RaceReadRange,
// and the name readWhileBound is what explains the race to a user.
//
//go:noinline
func read(memory []byte) { runtime.RaceReadRange(unsafe.Pointer(&memory[0]), len(memory)) }

func (w *raceWatch) wait() {
	for _, done := range w.readers {
		<-done
	}
}

package bound

// This file tells the bindings of the writes that Braid makes to users' slices.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// A write is one call of WriteBack that is storing.
type write struct {
	areas []Area
	ended chan struct{}
}

// isNear reports whether the hull of any of the write's areas meets that of another area.
func (w *write) isNear(area Area) bool {
	return slices.ContainsFunc(w.areas, func(own Area) bool { return meet(own.hull(), area.hull()) })
}

// writeNear returns a write that is under way near some areas, or nil. It needs the registry's mutex.
func writeNear(areas []Area) *write {
	for w := range registry.writes {
		if slices.ContainsFunc(areas, w.isNear) {
			return w
		}
	}
	return nil
}

// lockBetweenWrites locks the registry at a moment when no write near some areas is under way.
func lockBetweenWrites(areas []Area) {
	for {
		registry.mu.Lock()
		w := writeNear(areas)
		if w == nil {
			return
		}
		registry.mu.Unlock()
		<-w.ended
	}
}

// WriteBack calls store, which writes some areas of bound slices, unless check returns an
// error. No other writing back near those areas comes between the two.
func WriteBack(areas []Area, check, store func() error) error {
	w, err := beginWrite(areas, check)
	if err != nil {
		return err
	}
	defer w.end()
	return store()
}

func beginWrite(areas []Area, check func() error) (*write, error) {
	lockBetweenWrites(areas)
	defer registry.mu.Unlock()
	if err := check(); err != nil {
		return nil, err
	}
	for _, area := range areas {
		for _, s := range overlapping(area) {
			s.noteWrite(area)
		}
	}
	w := &write{areas: areas, ended: make(chan struct{})}
	registry.writes[w] = true
	return w, nil
}

func (w *write) end() {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	delete(registry.writes, w)
	close(w.ended)
}

// Downloading must be called before a download writes a user's slice. It counts only against
// what flows have read already, since an event may put the rest of their work after it.
func Downloading(t *plan.Transfer) {
	if registry.count.Load() == 0 {
		return
	}
	registry.mu.Lock()
	defer registry.mu.Unlock()
	if t.Only == nil {
		noteDownload(Whole(t.Slice))
		return
	}
	for _, v := range t.Only.Views {
		noteDownload(AreaOf(t.Only.In, v))
	}
}

// noteDownload needs the registry's mutex.
func noteDownload(area Area) {
	for _, s := range overlapping(area) {
		if s.anyBoxOverlaps(s.copied, area) {
			s.noteWrite(area)
		}
	}
}

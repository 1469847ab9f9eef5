package stream

// This file lets other streams and flows see which of a stream's items have not ended.
// The worker takes items out of the queue long before they end, so the stream keeps a
// second list of them, its history. Waiters are not in it.

import (
	"sort"

	"github.com/braid-gpu/braid/internal/run/client"
	"github.com/braid-gpu/braid/internal/run/gate"
)

// FirstUnfinished implements [client.Client].
func (s *Stream) FirstUnfinished() int { return int(s.firstUnfinished.Load()) }

// ForgetEnded implements [client.Client].
func (s *Stream) ForgetEnded() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trimHistory()
}

// trimHistory forgets the items that have ended. It needs s.mu.
func (s *Stream) trimHistory() {
	first := s.FirstUnfinished()
	for s.history.len > 0 && s.history.oldest().position < first {
		s.history.dropOldest()
	}
}

// eachUnfinished visits the unfinished items in order, with the stream locked, until visit returns false.
func (s *Stream) eachUnfinished(visit func(*item) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trimHistory()
	for i := range s.history.len {
		if !visit(s.history.at(i)) {
			return
		}
	}
}

// Watch implements [client.Client].
func (s *Stream) Watch(position int) *client.Watcher {
	s.mu.Lock()
	defer s.mu.Unlock()

	// This comes first, so that either this call or noteEndedBefore sees the other.
	// Both use Swap, because qemu's arm64 lets a Load overtake the Store before it.
	s.watched.Swap(true)
	if !s.isUnfinished(position) {
		return nil
	}
	if s.watchers == nil {
		s.watchers = map[int]*client.Watcher{}
	}
	if s.watchers[position] == nil {
		s.watchers[position] = client.NewWatcher()
	}
	return s.watchers[position]
}

// isUnfinished reports whether an item has neither ended nor been dropped. It needs s.mu.
func (s *Stream) isUnfinished(position int) bool {
	if position < s.FirstUnfinished() {
		return false
	}
	index := sort.Search(s.history.len, func(i int) bool { return s.history.at(i).position >= position })
	return index < s.history.len && s.history.at(index).position == position
}

// noteEndedBefore says that the worker has finished a run of items, which ran behind a gate.
// It takes s.mu only if there are watchers.
func (s *Stream) noteEndedBefore(position int, g *gate.Gate) {
	s.firstUnfinished.Swap(int64(position))
	if !s.watched.Load() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for watched := range s.watchers {
		if watched < position {
			s.tellWatcher(watched, g)
		}
	}
	s.watched.Store(len(s.watchers) > 0)
}

// dropNewestFromHistory forgets the newest item, which a gate has kept from starting. It needs s.mu.
func (s *Stream) dropNewestFromHistory(g *gate.Gate) {
	position := s.history.newest().position
	s.history.dropNewest()
	s.tellWatcher(position, g)
}

// tellWatcher tells the watcher of an item, if it has one, that the item has ended. It needs s.mu.
func (s *Stream) tellWatcher(position int, g *gate.Gate) {
	if watcher := s.watchers[position]; watcher != nil {
		watcher.Finish(g)
		delete(s.watchers, position)
	}
}

// renewGate gives the stream, and the items that are still queued, an open gate. It needs s.mu.
func (s *Stream) renewGate() {
	s.gate = s.gate.Successor()
	s.trimHistory()
	for i := range s.history.len {
		s.history.at(i).gate = s.gate
	}
}

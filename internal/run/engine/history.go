package engine

// This file lets other streams and flows see which of a stream's items have not ended.
// The worker takes items out of the queue long before they end, so the stream keeps a
// second list of them.

import "sort"

func (s *Stream) firstUnfinished() int { return int(s.retired.Load()) }

// trimHistory forgets the items that have ended. It needs s.mu.
func (s *Stream) trimHistory() {
	for first := s.firstUnfinished(); s.history.len > 0 && s.history.peek().position < first; {
		s.history.pop()
	}
}

func (s *Stream) forgetEnded() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trimHistory()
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

func (s *Stream) watch(position int) *watcher {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watched.Store(true) // first, so that either this call or the worker sees the other
	if !s.isUnfinished(position) {
		return nil
	}
	if s.watchers == nil {
		s.watchers = map[int]*watcher{}
	}
	if s.watchers[position] == nil {
		s.watchers[position] = newWatcher()
	}
	return s.watchers[position]
}

// retireBefore says that the worker has finished a run of items, which ran behind a gate.
func (s *Stream) retireBefore(position int, g *gate) {
	s.retired.Store(int64(position))
	if !s.watched.Load() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for watched, r := range s.watchers {
		if watched < position {
			r.finish(g)
			delete(s.watchers, watched)
		}
	}
	s.watched.Store(len(s.watchers) > 0)
}

// isUnfinished reports whether an item has neither ended nor been dropped. It needs s.mu.
func (s *Stream) isUnfinished(position int) bool {
	at := sort.Search(s.history.len, func(i int) bool { return s.history.at(i).position >= position })
	return position >= s.firstUnfinished() && at < s.history.len && s.history.at(at).position == position
}

// dropLatest forgets the latest item, which a gate has kept from starting. It needs s.mu.
func (s *Stream) dropLatest(g *gate) {
	position := s.history.at(s.history.len - 1).position
	s.history.dropLast()
	if w := s.watchers[position]; w != nil {
		w.finish(g)
		delete(s.watchers, position)
	}
}

// renewGate gives the stream, and the items that are still queued, an open gate. It needs s.mu.
func (s *Stream) renewGate() {
	s.gate = s.gate.successor()
	s.trimHistory()
	for i := range s.history.len {
		s.history.at(i).gate = s.gate
	}
}

//go:build linux

package standin

// This file keeps streams and events.

// A stream does its work when something waits for it.
type stream struct {
	pending  []func()
	done     int    // how much work came before that
	captured *Graph // in place of pending, while it is capturing
}

func (*stream) kind() string { return "stream" }

func (s *stream) enqueue(work func()) { s.pending = append(s.pending, work) }

// end returns the point after all the stream's work so far.
func (s *stream) end() point { return point{s, s.done + len(s.pending)} }

// A point is after some amount of a stream's work. The zero value has always been reached.
type point struct {
	stream *stream
	work   int
}

func (p point) reached() bool { return p.stream == nil || p.stream.done >= p.work }

func (p point) reach() {
	for !p.reached() {
		s := p.stream
		work := s.pending[0]
		s.pending[0] = nil
		s.pending = s.pending[1:]
		s.done++
		work()
	}
}

type event struct{ point }

func (*event) kind() string { return "event" }

// Occupy fills the GPU with a kernel that runs until vacate is called. No work is
// done meanwhile, so a call that waits for any, or for the GPU to be idle, blocks.
func (d *Driver) Occupy() (vacate func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.occupied = true
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.occupied = false
		d.vacated.Broadcast()
	}
}

func (d *Driver) awaitVacancy() {
	for d.occupied {
		d.vacated.Wait()
	}
}

func (d *Driver) query(p point) Result {
	if d.occupied && !p.reached() {
		return NotReady
	}
	p.reach()
	return Success
}

func (d *Driver) await(p point) Result {
	if !p.reached() {
		d.awaitVacancy()
	}
	p.reach()
	return Success
}

func (d *Driver) createStream(a args) Result { return give(a[0], d.add(new(stream))) }

func (d *Driver) destroyStream(a args) Result {
	find[*stream](d, a[0]).end().reach()
	return destroy[*stream](d, a)
}

func (d *Driver) queryStream(a args) Result { return d.query(find[*stream](d, a[0]).end()) }

func (d *Driver) syncStream(a args) Result {
	s := find[*stream](d, a[0])
	if s.captured != nil {
		return CaptureForbidsIt
	}
	return d.await(s.end())
}

func (d *Driver) createEvent(a args) Result { return give(a[0], d.add(new(event))) }
func (d *Driver) queryEvent(a args) Result  { return d.query(find[*event](d, a[0]).point) }
func (d *Driver) syncEvent(a args) Result   { return d.await(find[*event](d, a[0]).point) }

func (d *Driver) recordEvent(a args) Result {
	find[*event](d, a[0]).point = find[*stream](d, a[1]).end()
	return Success
}

func (d *Driver) waitEvent(a args) Result {
	latest := find[*event](d, a[1]).point
	find[*stream](d, a[0]).enqueue(latest.reach)
	return Success
}

func (d *Driver) beginCapture(a args) Result {
	find[*stream](d, a[0]).captured = new(Graph)
	return Success
}

func (d *Driver) endCapture(a args) Result {
	s := find[*stream](d, a[0])
	g := s.captured
	s.captured = nil
	return give(a[1], d.add(g))
}

// CopyFromHost is what a library does when it copies ordinary memory on a stream. It copies nothing.
func (d *Driver) CopyFromHost(handle uintptr) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if g := find[*stream](d, handle).captured; g != nil {
		d.addNode(g, &Node{Type: PageableCopy})
	}
}

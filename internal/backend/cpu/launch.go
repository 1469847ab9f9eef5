package cpu

// This file runs a launch: it calls the generated Go loop for each chunk, and
// combines the chunks' results.

import (
	"sync"

	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	"github.com/braid-gpu/braid/internal/plan"
)

func (q *queue) launch(l *plan.Launch) error {
	l = l.ForHost()
	if l.Prefix == nil {
		return q.launchFirst(l, l.Range.Size())
	}
	counted, indices, err := l.Counted()
	if err != nil {
		return err
	}
	return q.launchFirst(counted, indices)
}

// launchFirst runs the first so many indices of a launch, in row-major order.
func (q *queue) launchFirst(l *plan.Launch, indices int) error {
	chunkSize := q.device.chunkSize(l, indices)
	var results []byte
	if simt.DetectsRaces && indices*l.ThreadsPerIndex() > 1 {
		effort := q.device.examined.effortFor(l)
		chunkSize = effort.chunkSize(l, indices, chunkSize)
		results = q.resultsFor(l, indices, chunkSize)
		q.runUnordered(l, effort, indices, chunkSize)
	} else {
		results = q.resultsFor(l, indices, chunkSize)
		q.run(l, indices, chunkSize, q.device.goroutinesFor(l, indices))
	}

	if fault := q.fault.Swap(nil); fault != nil {
		return *fault
	}
	if q.gate.Err() != nil { // a cancelled launch leaves some chunks without results
		return nil
	}
	return gather(l, results)
}

// gather sets the targets of a launch's reductions. A panic in the user's Combine method becomes a fault.
func gather(l *plan.Launch, results []byte) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = faultOf(panicked, l, nil)
		}
	}()
	l.Gather(results)
	return nil
}

// resultsFor returns the part of q.partials in which the chunks of a launch leave their results.
func (q *queue) resultsFor(l *plan.Launch, indices, chunkSize int) []byte {
	bytes := divideUp(indices, chunkSize) * l.Code.ResultBytes
	if bytes > len(q.partials) {
		q.partials = plan.HostBytes(bytes)
	}
	return q.partials[:bytes]
}

// A paddedChunk keeps the index, which changes constantly, off other cores' cache lines.
type paddedChunk struct {
	plan.Chunk
	rows rowRunner
	_    [128]byte
}

func newChunk() *paddedChunk {
	c := new(paddedChunk)
	c.Explain = func(panicked any) error { return faultOf(panicked, c.Launch, &c.Chunk) }
	c.Run = c.rows.run
	return c
}

var chunkPool = sync.Pool{New: func() any { return newChunk() }}

// runChunk runs the chunk with a number, whose indices start at from and stop before to.
func (q *queue) runChunk(c *paddedChunk, l *plan.Launch, number, from, to int) {
	q.runIndices(c, l, q.partials[number*l.Code.ResultBytes:], from, to)
}

// runIndices runs some consecutive indices of a launch, which leave their part of each reduction in results.
// It keeps its state in c, and leaves that ready for others. A panic becomes the queue's fault, unless that has one already.
func (q *queue) runIndices(c *paddedChunk, l *plan.Launch, results []byte, from, to int) {
	defer func() {
		if panicked := recover(); panicked != nil {
			var fault error = faultOf(panicked, c.Launch, &c.Chunk)
			if isFused := l.Parts != nil; isFused {
				fault = l.Parts[c.Part].Site.Wrap(fault)
			}
			q.fault.CompareAndSwap(nil, &fault)
		}
		c.Chunk = plan.Chunk{Explain: c.Explain, Run: c.Run}
	}()
	c.Launch = l
	c.Results = results
	c.Reset(from, to)
	c.rows.limits = &q.device.target.Rows
	c.rows.run(&c.Chunk)
}

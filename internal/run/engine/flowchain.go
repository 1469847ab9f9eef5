package engine

// This file hands a flow's batches to a compiled chain.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// isChain reports whether each of a whole batch is a kernel that only the next follows.
func (is *issuer) isChain() bool {
	for i, n := range is.batch {
		if !isLink(n.task) || !allocated(n.operands) || i > 0 && (!is.batch[i-1].sole || !slices.Contains(n.after, is.batch[i-1])) {
			return false
		}
	}
	return len(is.batch) == batchSize
}

// handChain hands over the batch as a whole, if that is worth it, and reports whether it did.
func (is *issuer) handChain() bool {
	if len(is.batch) == 0 || !is.chain.pays(is.isChain()) || is.gate.Err() != nil || !is.prepare(is.batch[0]) {
		return false
	}
	if !is.chain.set(is.device.compiler, func(i int) plan.Node { return linkOf(is.batch[i].task, is.batch[i].site) }) {
		is.drain()
		is.chain.drop()
		return false
	}
	is.after = is.after[:0]
	for _, n := range is.batch {
		is.noteAfter(n)
	}
	at, err := is.spreader.reserve(is.after)
	if err == nil {
		err = is.spreader.queue.LaunchOn(at.track, is.chain.program)
	}
	site := is.batch[0].site
	for _, n := range is.batch {
		is.fly(n, at)
	}
	is.fail(site.Wrap(err))
	return true
}

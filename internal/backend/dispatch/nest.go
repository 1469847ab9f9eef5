package dispatch

// This file holds what differs for a persistent nest, several of whose stages may share their code.
// That code may assume only what holds for all of them.

import (
	"github.com/braid-gpu/braid/internal/compile/schedule"
	"github.com/braid-gpu/braid/internal/plan"
)

// Both packages have the same number for the Next of a segment that steers.
var _ [0]struct{} = [plan.Steered - schedule.Steered]struct{}{}

// codeOwners returns, for each stage of a nest, the first that has the same code.
func codeOwners(nest *plan.Nest) (owners []int) {
	for _, segment := range nest.Segments {
		first := nest.Segments[segment.Routine].First
		for i := range segment.End - segment.First {
			owners = append(owners, first+i)
		}
	}
	return owners
}

// agreeOnBatches leaves the stages of a nest their batches only where all that share some code have the same.
func agreeOnBatches(nest *plan.Nest, geometries []geometry) {
	owners := codeOwners(nest)
	for i, owner := range owners {
		if geometries[i].batch != geometries[owner].batch {
			geometries[owner].batch = schedule.Single
		}
	}
	for i, owner := range owners {
		geometries[i].batch = geometries[owner].batch
	}
}

// addNest completes the compound of a nest, which has all its stages.
func (c *compound) addNest(nest *plan.Nest) {
	c.loop.Position = nest.Position
	for _, segment := range nest.Segments {
		c.loop.Segments = append(c.loop.Segments, schedule.Segment(segment))
	}
	c.owners = codeOwners(nest)
	for i, owner := range c.owners {
		c.variants[owner] = c.variants[owner].alsoFor(c.variants[i])
		shared := &c.stages[owner]
		shared.Shape = c.variants[owner].shape
		for param, about := range c.stages[i].Params {
			shared.Params[param].Changes = shared.Params[param].Changes || about.Changes
		}
	}
	for i, owner := range c.owners { // so that the key holds no more than the program depends on
		c.variants[i] = c.variants[owner]
		c.stages[i] = c.stages[owner]
	}
}

// alsoFor returns the variant that can run the launches of both v and other, which have the same batch, threads and prefix.
func (v variant) alsoFor(other variant) variant {
	v.shape.Loops = v.shape.Loops || other.shape.Loops
	v.shape.Small = v.shape.Small && other.shape.Small
	v.shape.Aligned = v.shape.Aligned && other.shape.Aligned
	v.shape.AlignedElements = v.shape.AlignedElements && other.shape.AlignedElements
	v.Proof = v.Proof.And(other.Proof)
	v.Disjoint = v.Disjoint && other.Disjoint
	return v
}

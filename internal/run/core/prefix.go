package core

// This file makes the ranges whose number of indices is on the device.

import (
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

var (
	errPrefixOfPrefix = errs.Invalid("a range can have only one Prefix; have a kernel store the count of both, or test the other in the kernel")
	errPrefixOfScalar = errs.Invalid("the range of a Prefix must have at least one dimension")
	errLatePrefix     = errs.Invalid("a Prefix of several dimensions must come first in a Box")
	errInnerOfPrefix  = errs.Invalid("a Prefix has no Inner, as its end is not known yet; take the Prefix of an Inner")
	errPrefixAsBox    = errs.Invalid("only a kernel can take a Prefix, as its length is not known until the op runs")
)

// Prefix returns the first indices of r, as many as an array of one integer says when an op runs.
func (r Range) Prefix(count *Array, isSigned bool, site errs.Site) Range {
	view, err := count.One()
	switch {
	case r.err != nil:
		return r
	case err != nil:
		r.err = site.Wrap(err)
	case r.prefix != nil:
		r.err = site.Wrap(errPrefixOfPrefix)
	case r.box.Rank == 0:
		r.err = site.Wrap(errPrefixOfScalar)
	default:
		r.prefix = &plan.Prefix{
			Count: view, Type: plan.IntegerType(view.Elem, isSigned),
			Rank: r.box.Rank, Limit: r.box.Size(), Unit: min(r.box.Size(), 1), Made: site,
		}
	}
	return r
}

// Indices is Box for a launch, which may also have a prefix.
func (r Range) Indices() (plan.Box, *plan.Prefix, error) { return r.box, r.prefix, r.err }

// withPrefixOf returns r, which is the product of two ranges, with the prefix that one of those has.
func (r Range) withPrefixOf(outer, inner Range) Range {
	switch {
	case r.err != nil, outer.prefix == nil && inner.prefix == nil:
		return r
	case outer.prefix != nil && inner.prefix != nil:
		return Range{box: r.box, err: inner.prefix.Made.Wrap(errPrefixOfPrefix)}
	case outer.prefix != nil:
		return r.withPrefix(*outer.prefix, 0)
	}
	return r.withPrefix(*inner.prefix, outer.box.Rank)
}

// withPrefix returns r with the prefix of one of its factors, whose dimensions start at firstDim.
func (r Range) withPrefix(prefix plan.Prefix, firstDim int) Range {
	prefix.Dim += firstDim
	if prefix.Dim > 0 && prefix.Rank > 1 {
		return Range{box: r.box, err: prefix.Made.Wrap(errLatePrefix)}
	}
	prefix.Unit = r.box.Size() / max(prefix.Limit, 1)
	r.prefix = &prefix
	return r
}

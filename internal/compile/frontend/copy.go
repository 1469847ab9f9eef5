package frontend

// This file leaves out the copies of large values that nobody can observe.
//
// Go copies an array wherever it is loaded, passed, returned or assigned. Here row, the
// argument and sum's parameter are all copies of 4 KiB:
//
//	var row [1024]float32 = rows[i]
//	out[i] = sum(row)
//
// Each such [valueCopy] starts as an alias: a place of its own that has the memory of the
// original. So sum reads rows[i], and the kernel has neither local memory nor a loop that copies.
//
// That is legal unless one of the two is written while the other is still to be read, which
// interference.go finds out once the whole kernel is lowered. Such a copy must be made. The
// kernel is then lowered afresh, with a local variable for that copy, until no interference is left.
//
// An alias may be written if the original is a local variable that is no longer needed. That is
// how x := f() takes over the array that f returns.

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A valueCopy holds a value in memory for an SSA value or a variable, until it is assigned again.
type valueCopy struct {
	*copyChoice
	name string // of the variable, or "" if the copy is a temporary
	t    types.Type

	storage *place // its local variable, if it is made

	// These are for a copy that is not made.
	aliases []*place     // one for each place whose memory it may share
	fields  []fieldPath  // the parts of those places that it may share
	sources []*valueCopy // the other aliases that it was assigned from
}

// A copyChoice is what earlier lowerings of a kernel have found out about one copy.
type copyChoice struct {
	isMade    bool // the copy can be observed, so it has memory of its own
	isSpilled bool // the value is small, and has been found to need memory; see spill.go

	// If isPartial is set, the kernel reads no other scalars of the copy than these.
	isPartial bool
	read      []ir.Field
}

// copyChoices holds the choices for one frame and its callees. Unlike the frames, it lasts through all lowerings.
type copyChoices struct {
	copies  map[copySite]*copyChoice
	callees map[callSite]*copyChoices
}

func newCopyChoices() *copyChoices {
	return &copyChoices{copies: map[copySite]*copyChoice{}, callees: map[callSite]*copyChoices{}}
}

func (c *copyChoices) at(site copySite) *copyChoice {
	if c.copies[site] == nil {
		c.copies[site] = new(copyChoice)
	}
	return c.copies[site]
}

func (c *copyChoices) ofCallee(site callSite) *copyChoices {
	if c.callees[site] == nil {
		c.callees[site] = newCopyChoices()
	}
	return c.callees[site]
}

// A copySite identifies a copy within its function.
type copySite struct {
	owner ssa.Value // the load, selection, call, φ-node, parameter or variable; the function itself for its results

	// incoming marks the copy that a jump assigns for a φ-node or a parameter. The owner's own copy is
	// assigned from that after the jump, since another φ-node may still need its old value.
	incoming bool

	part int // numbers the parts of a struct that holds references, or of a tuple
}

// copied returns v with a copy in place of each large value within it.
func (f *frame) copied(site copySite, v value) value {
	var replace func(v value) value
	replace = func(v value) value {
		site.part++
		switch {
		case v.large != nil:
			return largeAt(f.assignCopy(f.copyAt(site, "", v.large), v.inMemory), v.large)
		case v.loadedFrom != nil:
			return f.copiedSmall(site, v)
		}
		v.parts = slices.Clone(v.parts)
		for i, part := range v.parts {
			v.parts[i] = replace(part)
		}
		return v
	}
	return replace(v)
}

// copyAt returns the copy for a site in the frame's function.
func (f *frame) copyAt(site copySite, name string, t types.Type) *valueCopy {
	if f.copyOfSite[site] == nil {
		f.copyOfSite[site] = &valueCopy{copyChoice: f.choices.at(site), name: name, t: t}
		f.copies = append(f.copies, f.copyOfSite[site])
	}
	return f.copyOfSite[site]
}

// assignCopy gives c the value that source points to, and returns a pointer to c.
func (f *frame) assignCopy(c *valueCopy, source *ref) *ref {
	if c.isMade {
		return f.makeCopy(c, source)
	}
	f.nameLiteral(source, c.name)
	events := eventsOn(source, reads)
	f.noteEvents(f.integer(0), append(events, event{kind: becomesAlias, holder: holder{copy: c}})...)
	c.fields = append(c.fields, source.fields)

	r := source.clone()
	r.targets = nil
	for i, p := range source.targets {
		f.requireAccessible(p)
		if p.copy != nil && !slices.Contains(c.sources, p.copy) {
			c.sources = append(c.sources, p.copy)
		}
		alias := f.aliasOf(c, p.storage())
		if !slices.Contains(r.targets, alias) {
			r.targets = append(r.targets, alias)
		}
		if i == 0 {
			r.placeID = f.integer(alias.id)
		} else {
			r.placeID = f.choose(f.leadsTo(source, p), f.integer(alias.id), r.placeID)
		}
	}
	return r
}

// aliasOf declares, and returns, the place that c is while it has the memory of original.
func (f *frame) aliasOf(c *valueCopy, original *place) *place {
	i := slices.IndexFunc(c.aliases, func(alias *place) bool { return alias.original == original })
	if i < 0 {
		i = len(c.aliases)
		name := cmp.Or(c.name, original.name)
		c.aliases = append(c.aliases, f.newPlace(place{name: name, isMemory: true, param: original.param, original: original, copy: c}))
	}
	c.aliases[i].declaredAt = f.clock
	return c.aliases[i]
}

// makeCopy is [frame.assignCopy] for a copy that has memory of its own.
func (f *frame) makeCopy(c *valueCopy, source *ref) *ref {
	if c.storage == nil {
		c.storage = f.declareLocal(cmp.Or(c.name, nameOfTemporary(source)), c.t)
	}
	c.storage.declaredAt = f.clock
	r := f.refTo(c.storage)
	if c.isPartial {
		f.asOneCopy(r, source, c.t, func() { f.copyFields(r, source, c.t, c.read) })
	} else {
		f.storeLarge(r, source, c.t)
	}
	return r
}

// nameOfTemporary returns what a diagnostic calls a copy of what source points to.
func nameOfTemporary(source *ref) string {
	if source.isAlwaysNil() {
		return "a copy"
	}
	return "a copy of " + source.targets[0].name
}

// requireOwnAddress notes that the address in r is observed, so that it must not be that of an original.
func (f *frame) requireOwnAddress(r *ref) {
	for _, p := range r.targets {
		if p.copy != nil {
			f.addressed = append(f.addressed, p.copy)
		}
	}
}

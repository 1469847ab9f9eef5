package frontend

// This file finds the copies of large values that can be observed, and so must be made.
//
// A copy that is left out shares memory with its original, and with other copies of that.
// Each of them is a [holder] of the memory. A holder is live wherever it may yet be read before
// it gets a whole new value. Two holders interfere if one is written while the other is live:
//
//	b := a           b := a           b := a
//	b[0] = 1         a[0] = 1         b[0] = 1
//	use(a, b)        use(b)           use(b)
//	interference     interference     none, if a is a local variable
//
// An array argument is also written by a store to any other, since arguments may overlap. Arrays and
// shared memory are written, by other threads, wherever this one waits for them or performs an atomic.
//
// Liveness is found as for registers, by walking back from each read over the kernel's control flow.

import (
	"go/types"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A holder is a copy that is left out, or else the variable or argument that an IR parameter stands for.
type holder struct {
	copy  *valueCopy
	param int
}

func holderOf(p *place) holder {
	if p.copy != nil {
		return holder{copy: p.copy}
	}
	return holder{param: p.param}
}

// An event is something that an instruction does to a holder.
type event struct {
	kind   eventKind
	holder holder
	param  int       // the IR parameter whose memory is accessed
	fields fieldPath // the part of that memory
}

type eventKind uint8

const (
	entersBlock  eventKind = iota // it does nothing
	reads                         // it reads some of the holder
	writes                        // it writes some of the holder
	overwrites                    // it writes all of the holder
	becomesAlias                  // it gives a copy a new value without writing
	admitsWrites                  // the writes of other threads may become visible; it has no holder
)

// A fieldPath is the fields that lead from the start of a place to a part of it, whatever
// indices lie between them. The zero fieldPath stands for a part of which nothing is known.
type fieldPath struct {
	isKnown bool
	fields  []int
}

// then returns the path to a field of the struct at p.
func (p fieldPath) then(field int) fieldPath {
	return fieldPath{p.isKnown, append(slices.Clip(p.fields), field)}
}

// mayMeet reports whether two parts of one place can share a byte.
func (p fieldPath) mayMeet(q fieldPath) bool {
	common := min(len(p.fields), len(q.fields))
	return !p.isKnown || !q.isKnown || slices.Equal(p.fields[:common], q.fields[:common])
}

// eventOn returns the event for an access to the part of p that r points to.
func eventOn(p *place, r *ref, kind eventKind) event {
	return event{kind: kind, holder: holderOf(p), param: p.param, fields: r.fields}
}

// eventsOn returns an event for each place that r may lead to.
func eventsOn(r *ref, kind eventKind) (events []event) {
	for _, p := range r.targets {
		events = append(events, eventOn(p, r, kind))
	}
	return events
}

// noteEvents says what an instruction does. Where there is no instruction, a constant serves to mark the spot.
func (f *frame) noteEvents(v *ir.Value, events ...event) { f.events[v] = events }

// noteAccess says that an instruction accesses the part of p that r points to.
func (f *frame) noteAccess(v *ir.Value, p *place, r *ref) {
	if f.isCopying {
		f.noteEvents(v)
		return
	}
	f.noteEvents(v, eventsOf(v, eventOn(p, r, reads))...)
}

// asOneCopy calls emit, which copies a t. That counts as reading all of src and then writing
// all of dst, since the instructions are right even if the two have the same memory.
func (f *frame) asOneCopy(dst, src *ref, t types.Type, emit func()) {
	kind := writes
	if len(dst.targets) == 1 && f.fills(dst.targets[0], t) {
		kind = overwrites
	}
	f.noteEvents(f.integer(0), append(eventsOn(src, reads), eventsOn(dst, kind)...)...)
	f.isCopying = true
	emit()
	f.isCopying = false
}

// fills reports whether a t within a place is all of a local variable.
func (f *frame) fills(p *place, t types.Type) bool {
	if p.copy != nil {
		return gotype.LayoutOf(p.copy.t).Size == gotype.LayoutOf(t).Size && varyingLayout(p.copy.t) == varyingLayout(t)
	}
	return f.isWholeLocal(f.refTo(p), t)
}

// eventsOf returns those of an instruction, given the event for a read of the memory that it may access.
func eventsOf(v *ir.Value, read event) (events []event) {
	write := read
	write.kind = writes
	if v.Op == ir.Clear {
		write.kind = overwrites
	}
	if v.Op.ReadsParam() {
		events = append(events, read)
	}
	if v.Op.WritesParam() {
		events = append(events, write)
	}
	if v.Op.Synchronises() || v.Op == ir.Atomic {
		events = append(events, event{kind: admitsWrites})
	}
	return events
}

// An eventGraph is a kernel's control flow, with a node for each event.
type eventGraph struct {
	kernel *ir.Kernel
	events []event
	before [][]int          // for each node, those that can come just before it
	reads  map[holder][]int // the nodes that read each holder
}

func (l *lowering) newEventGraph(k *ir.Kernel) *eventGraph {
	g := &eventGraph{kernel: k, reads: map[holder][]int{}}
	first := make([]int, len(k.Blocks))
	last := make([]int, len(k.Blocks))
	for _, b := range k.Blocks {
		first[b.ID] = g.add(event{kind: entersBlock})
		last[b.ID] = first[b.ID]
		for _, v := range b.Instrs {
			events, isNoted := l.events[v]
			if !isNoted {
				events = eventsOf(v, event{kind: reads, holder: holder{param: v.Param}, param: v.Param})
			}
			for _, e := range events {
				last[b.ID] = g.add(e, last[b.ID])
			}
		}
	}
	for id, preds := range k.Predecessors() {
		for _, pred := range preds {
			g.before[first[id]] = append(g.before[first[id]], last[pred.ID])
		}
	}
	return g
}

// add returns a new node for an event that follows some others.
func (g *eventGraph) add(e event, before ...int) (node int) {
	node = len(g.events)
	g.events = append(g.events, e)
	g.before = append(g.before, before)
	if e.kind == reads {
		g.reads[e.holder] = append(g.reads[e.holder], node)
	}
	return node
}

// whileLive returns the events after which a holder is live.
func (g *eventGraph) whileLive(h holder) (events []event) {
	seen := map[int]bool{}
	pending := slices.Clone(g.reads[h])
	for len(pending) > 0 {
		node := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for _, earlier := range g.before[node] {
			if seen[earlier] {
				continue
			}
			seen[earlier] = true
			e := g.events[earlier]
			givesNewValue := e.holder == h && (e.kind == overwrites || e.kind == becomesAlias)
			if !givesNewValue {
				events = append(events, e)
				pending = append(pending, earlier)
			}
		}
	}
	return events
}

func (e event) isWrite() bool { return e.kind == writes || e.kind == overwrites }

// mayChange reports whether an event can change the memory of a copy, other than by way of that copy.
func (g *eventGraph) mayChange(e event, c *valueCopy) bool {
	return slices.ContainsFunc(c.aliases, func(alias *place) bool {
		switch {
		case e.kind == admitsWrites:
			return g.kernel.Params[alias.param].Role.IsContended()
		case !e.isWrite() || e.holder.copy == c:
			return false
		case e.param == alias.param:
			return slices.ContainsFunc(c.fields, e.fields.mayMeet)
		}
		return g.kernel.MayAlias(e.param, alias.param)
	})
}

// An interference is between a copy, which would end it by being made, and another holder.
type interference struct {
	copy  *valueCopy
	other *valueCopy // nil if the other holder is an original
}

// interferences returns all that the kernel has.
func (l *lowering) interferences(k *ir.Kernel) (found []interference) {
	g := l.newEventGraph(k)
	for _, c := range l.addressed {
		found = append(found, interference{copy: c})
	}

	// A copy that is written interferes with an original that is live. Only a local variable ever is not.
	writtenLocals := map[int]bool{}
	for _, e := range g.events {
		switch {
		case !e.isWrite() || e.holder.copy == nil:
		case k.Params[e.param].Role != ir.Local || l.zeros != nil && e.param == l.zeros.param:
			found = append(found, interference{copy: e.holder.copy})
		case !writtenLocals[e.param]:
			writtenLocals[e.param] = true
			found = append(found, g.writtenWhileLive(e.param)...)
		}
	}

	for _, live := range l.copies {
		found = append(found, g.changedWhileLive(live)...)
	}
	return found
}

// writtenWhileLive returns the interferences of the copies that are written while their original, a local variable, is live.
func (g *eventGraph) writtenWhileLive(param int) (found []interference) {
	for _, e := range g.whileLive(holder{param: param}) {
		if e.isWrite() && e.param == param && e.holder.copy != nil {
			found = append(found, interference{copy: e.holder.copy})
		}
	}
	return found
}

// changedWhileLive returns the interferences of a copy with the holders that are written while it is live.
func (g *eventGraph) changedWhileLive(live *valueCopy) (found []interference) {
	lineage := live.lineage()
	for _, e := range g.whileLive(holder{copy: live}) {
		if !g.mayChange(e, live) {
			continue
		}
		// Making a copy does not separate it from the aliases that were taken of it. A small one is cheaper to make.
		written := e.holder.copy
		if written == nil || lineage[written] || live.isSpilled {
			found = append(found, interference{copy: live, other: written})
		} else {
			found = append(found, interference{copy: written, other: live})
		}
	}
	return slices.Compact(found)
}

// lineage returns c and the copies that it is an alias of, directly or not. It is empty if c is nil.
func (c *valueCopy) lineage() map[*valueCopy]bool {
	lineage := map[*valueCopy]bool{}
	var visit func(*valueCopy)
	visit = func(c *valueCopy) {
		if c == nil || lineage[c] {
			return
		}
		lineage[c] = true
		for _, source := range c.sources {
			visit(source)
		}
	}
	visit(c)
	return lineage
}

// makeObservedCopies chooses copies to be made, and reports whether there were any.
//
// Making one copy moves all its aliases to new memory, which may end their interferences
// too. So those are left for the next lowering to judge, and the earliest copies go first.
func (l *lowering) makeObservedCopies(k *ir.Kernel) bool {
	if len(l.copies) == 0 {
		return false
	}
	found := l.interferences(k)
	others := map[*valueCopy][]*valueCopy{}
	for _, i := range found {
		others[i.copy] = append(others[i.copy], i.other)
	}
	hasStayed := func(c *valueCopy) bool {
		for source := range c.lineage() {
			if source.isMade && source.storage == nil { // it has only just been chosen
				return false
			}
		}
		return true
	}
	for _, c := range l.copies {
		if slices.ContainsFunc(others[c], hasStayed) && hasStayed(c) {
			c.isMade = true
		}
	}
	return len(found) > 0
}

package optimise

// This file lets a launch join a group whose results it reads at its neighbours' indices, by recomputing those:
//
//	for i: t[i] = x[i+1] - x[i]        becomes      for i: t[i] = x[i+1] - x[i]
//	for i: y[i] = t[i] - t[i-1]                            y[i] = (x[i+1] - x[i]) - (x[i] - x[i-1])
//
// The consumer is replaced by a launch that does not read t, and that fuses like any other. If t is a
// temporary that nothing else uses, the first part then goes, and t needs no memory. A producer can be recomputed if
//
//   - it has no atomics, no loop that stays and no local array, and cannot fault ([optimiser.checkProducer]);
//   - neither it, nor a later part, nor the consumer writes what it reads, or its results again ([checkUndisturbed]);
//   - it stores each result at its own indices, whatever the data, and the consumer reads near its own ([optimiser.findResults]).
//
// passes.Recompute writes the code, and fusecost.go says whether that pays.

import (
	"errors"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/plan"
)

// A derivation is what there is to know of a launch that recomputes, beyond its code and its arguments.
type derivation struct {
	// writtenUses says, for each argument, how many uses in the plan as written it has taken over.
	writtenUses []int
	// recomputed lists the views whose elements it recomputes.
	recomputed []*plan.View
	// needsSplit is set if the launch pays only when its inner indices have a kernel of their own; see fuseinner.go.
	needsSplit bool
}

// writtenUses returns how many uses in the plan as written an argument of the part stands for.
func (p placedPart) writtenUses(param int) int {
	if p.derived == nil {
		return 1
	}
	return p.derived.writtenUses[param]
}

// A recomputed is a group that has been joined by recomputing, and what to report of that.
type recomputed struct {
	fused     *fusedLaunch // without the consumer, and without the producers that are no longer needed; it may be empty
	how       fit
	consumer  plan.Stage     // as it was written
	producers []plan.Stage   // those that it recomputes
	dropped   []*plan.Buffer // the temporaries that nothing stores any more
}

// recomputeAfter returns how a launch can become the last part of f by recomputing others, or else why it should not.
// The error is nil too if there is nothing to recompute.
func (o *optimiser) recomputeAfter(f *fusedLaunch, s plan.Stage) (*recomputed, error) {
	if !o.target.FusesIR || s.Prefix != nil || f.parts[0].Prefix != nil || s.Range.Size() < 2 {
		return nil, nil
	}
	if !f.writesWhatIsOnlyRead(s.Launch) {
		return nil, nil
	}
	r := &recomputed{consumer: s}
	parts := slices.Clone(f.parts)
	consumer := o.atOwnRange(s)
	// A recomputation may itself read the results of an earlier part, so this goes backwards.
	for i := len(parts) - 1; i >= 0; i-- {
		producer := parts[i]
		if !o.readsNeighbours(producer, consumer) {
			continue
		}
		p, err := o.pair(producer, parts[i+1:], consumer)
		if err != nil {
			return nil, err
		}
		consumer, err = o.substitute(p)
		if err != nil {
			return nil, err
		}
		r.producers = append(r.producers, producer.Stage)
		r.dropped = append(r.dropped, p.dropped...)
		if len(p.dropped) > 0 {
			parts = slices.Delete(parts, i, i+1)
		}
	}
	if len(r.producers) == 0 {
		return nil, nil
	}
	if err := o.regroup(r, parts, consumer); err != nil {
		return nil, err
	}
	return r, o.checkRecomputingPays(f, r)
}

// writesWhatIsOnlyRead reports whether a part writes a view that a launch only reads, and not just at its own indices.
// Most launches fail this, and it is quick.
func (f *fusedLaunch) writesWhatIsOnlyRead(l *plan.Launch) bool {
	for i, a := range l.Args {
		if l.Code.Accesses[i] != ir.Reads || a.View == nil {
			continue
		}
		for _, u := range f.uses {
			if u.Writes() && *u.View == *a.View && u.Pattern()&l.Code.Patterns()[i]&analysis.Own == 0 {
				return true
			}
		}
	}
	return false
}

// readsNeighbours reports whether a consumer only reads an array that a producer writes, and not in an order that fusing would keep.
func (o *optimiser) readsNeighbours(producer, consumer placedPart) bool {
	if producer.isAnchored() || producer.at().Rank != consumer.at().Rank {
		return false
	}
	reads := consumer.uses()
	for _, written := range producer.uses() {
		for _, read := range reads {
			if written.Writes() && !written.Reduces && read.Access == ir.Reads && *written.View == *read.View && !o.keepsOrder(written, read) {
				return true
			}
		}
	}
	return false
}

// regroup makes a launch of the parts that are left, and finds how the consumer fits after them.
func (o *optimiser) regroup(r *recomputed, parts []placedPart, consumer placedPart) error {
	r.fused = new(fusedLaunch)
	for i, part := range append(parts, consumer) {
		var why obstacle
		r.how, why = o.fitAfter(r.fused, part.Stage)
		switch {
		case why.kind == accessesClash:
			return fmt.Errorf("%s would still clash with it over %s", why.uses.earlier.Kernel(), o.report.name(why.uses.earlier.View.Buffer))
		case why.kind == kernelTooLarge:
			return errTooLarge
		case why.kind != noObstacle:
			return errors.New("their ranges differ too much")
		case i < len(parts):
			r.fused.add(r.how)
		}
	}
	return nil
}

var errTooLarge = errors.New("the kernel would be too large")

// A pairing is a producer that a consumer may recompute.
type pairing struct {
	producer, consumer placedPart
	results            []result
	// cells holds every index of the producer whose results the consumer may load, whether or not that is in its range.
	cells plan.Box
	// dropped is empty, unless the producer does nothing but write these temporaries for this consumer.
	dropped []*plan.Buffer
}

// A result is an argument that a producer writes, and one through which a consumer reads the same view.
type result struct {
	stored, loaded int
	layout         passes.Layout
}

// pair checks that a producer, which some other parts follow, can be recomputed in a consumer.
func (o *optimiser) pair(producer placedPart, between []placedPart, consumer placedPart) (*pairing, error) {
	p := &pairing{producer: producer, consumer: consumer}
	if err := o.checkProducer(producer.Launch); err != nil {
		return nil, err
	}
	if err := o.checkUndisturbed(producer, append(slices.Clip(between), consumer)); err != nil {
		return nil, err
	}
	if err := o.findResults(p); err != nil {
		return nil, err
	}
	if comparesAddresses(consumer.Launch) {
		return nil, fmt.Errorf("%s compares addresses", consumer.Code.IR.Name)
	}
	p.dropped = o.privateResults(p)
	return p, nil
}

// checkProducer returns an error if running a launch again for some cell could have an effect, or take long.
func (o *optimiser) checkProducer(l *plan.Launch) error {
	switch name := l.Code.IR.Name; {
	case l.Code.IR.Count(ir.Atomic) > 0 || comparesAddresses(l):
		return fmt.Errorf("%s has atomics, or compares addresses", name)
	case isLongOrLarge(l.Code):
		return fmt.Errorf("%s has a local array, or a loop whose bounds are not small constants", name)
	case o.mayFault(l):
		return fmt.Errorf("it cannot prove that %s never faults; clamp the indices that depend on data", name)
	}
	return nil
}

// checkUndisturbed returns an error if a producer or a later part writes what the producer reads, or a later part what it writes.
func (o *optimiser) checkUndisturbed(producer placedPart, later []placedPart) error {
	for _, u := range producer.uses() {
		for i, part := range slices.Concat([]placedPart{producer}, later) {
			for _, v := range part.uses() {
				isOwnWrite := i == 0 && v.param == u.param && !u.Reads()
				if !v.Writes() || isOwnWrite || !conflict(u.Use, v.Use) {
					continue
				}
				name := o.report.name(u.View.Buffer)
				if u.Reads() {
					return fmt.Errorf("%s writes %s, which the recomputation would read; have it write another array", v.Kernel(), name)
				}
				return fmt.Errorf("%s writes %s too", v.Kernel(), name)
			}
		}
	}
	return nil
}

// findResults sets the results of a pairing, and its cells.
func (o *optimiser) findResults(p *pairing) error {
	producer, consumer := p.producer.Code.General(), p.consumer.Code.IR
	for _, written := range p.producer.uses() {
		for _, read := range p.consumer.uses() {
			if !written.Writes() || !conflict(written.Use, read.Use) {
				continue
			}
			name := o.report.name(written.View.Buffer)
			stored, loaded := &producer.Params[written.param], &consumer.Params[read.param]
			sameType := stored.Type == loaded.Type && stored.Rank == loaded.Rank
			if written.Reduces || *written.View != *read.View || !sameType || !passes.LoadsWhatIsStored(producer, written.param, consumer, read.param) {
				return fmt.Errorf("%s does not read %s in the form in which it is written", read.Kernel(), name)
			}
			r := result{stored: written.param, loaded: read.param, layout: passes.LayoutOf(producer, written.param)}
			if r.layout == nil || !o.surelyStores(p.producer.Launch, r.stored) {
				return fmt.Errorf("%s does not always store to %s at its own indices; have it do so, with a dimension of %s for each", written.Kernel(), name, name)
			}
			if !o.addCells(p, r) {
				return fmt.Errorf("%s does not read %s at its neighbours alone", read.Kernel(), name)
			}
			p.results = append(p.results, r)
		}
	}
	return nil
}

// surelyStores reports whether no data decides where a launch stores through an argument.
func (o *optimiser) surelyStores(l *plan.Launch, param int) bool {
	zones := o.zonesOf(l)
	for _, zone := range zones {
		for _, access := range zone.Accesses {
			if access.Instr.Param == param && !access.Sure {
				return false
			}
		}
	}
	return zones != nil
}

// addCells extends the cells of a pairing to those that the consumer loads of a result. It reports whether, in the
// consumer's largest zone, they all lie at fixed offsets from its own index. Other cells would be no better cached than the array is.
func (o *optimiser) addCells(p *pairing, r result) bool {
	zones := o.zonesOf(p.consumer.Launch)
	if zones == nil {
		return false
	}
	rank := p.consumer.at().Rank
	extents := p.consumer.Args[r.loaded].View.Extents
	largest := largestZone(zones, rank)
	for i := range zones {
		for _, access := range zones[i].Accesses {
			if access.Instr.Param != r.loaded {
				continue
			}
			cells := plan.Box{Rank: rank}
			for dim, axis := range r.layout {
				operand := access.Operands[axis.Operand]
				if &zones[i] == largest && !followsIndex(operand, dim, largest) {
					return false
				}
				least, greatest := operand.Over(&zones[i])
				cells.Lo[dim] = max(least, 0) - int(axis.Offset)
				cells.Hi[dim] = min(greatest, extents[axis.Operand]-1) + 1 - int(axis.Offset)
			}
			if p.cells.Rank > 0 {
				cells = cells.Hull(p.cells)
			}
			p.cells = cells
		}
	}
	return p.cells.Rank > 0
}

// privateResults returns the buffers that a producer writes, if it does nothing else and they are temporaries that only the pair uses.
func (o *optimiser) privateResults(p *pairing) (buffers []*plan.Buffer) {
	for _, written := range p.producer.uses() {
		b := written.View.Buffer
		if !written.Writes() || slices.Contains(buffers, b) {
			continue
		}
		uses := 0
		for _, part := range [...]placedPart{p.producer, p.consumer} {
			for _, u := range part.uses() {
				if u.View.Buffer != b {
					continue
				}
				isResult := func(r result) bool { return *u.View == *p.producer.Args[r.stored].View }
				if u.Access != 0 && !slices.ContainsFunc(p.results, isResult) && (u.Reads() || u.Reduces || part.Launch != p.producer.Launch) {
					return nil
				}
				uses += part.writtenUses(u.param)
			}
		}
		if total, isTemp := o.tempUses[b]; !isTemp || uses != total {
			return nil
		}
		buffers = append(buffers, b)
	}
	return buffers
}

// substitute returns the launch that does the work of a pairing's consumer, and recomputes the producer.
func (o *optimiser) substitute(p *pairing) (placedPart, error) {
	producer := p.producer.Code.General()
	if o.wouldBeHuge(p) {
		return placedPart{}, errTooLarge
	}
	list := new(fusedLaunch) // which serves only to share out the parameters
	derived := new(derivation)
	if earlier := p.consumer.derived; earlier != nil {
		derived.recomputed = slices.Clone(earlier.recomputed)
	}
	bind := func(part placedPart, takesOverUses bool, skips func(*ir.Param) bool) (params []int) {
		for i, a := range part.Args {
			param := -1
			if formal := &part.Code.IR.Params[i]; !skips(formal) {
				param = list.bind(formal, a)
				derived.writtenUses = append(derived.writtenUses, make([]int, len(list.params)-len(derived.writtenUses))...)
			}
			if param >= 0 && takesOverUses {
				derived.writtenUses[param] += part.writtenUses(i)
			}
			params = append(params, param)
		}
		list.values = append(list.values, part.Values...)
		return params
	}
	consumer := passes.Part{Kernel: p.consumer.Code.IR, Params: bind(p.consumer, true, func(*ir.Param) bool { return false })}
	r := passes.Recomputation{
		Producer:    passes.Part{Kernel: producer, Params: bind(p.producer, len(p.dropped) > 0, func(p *ir.Param) bool { return p.Role == ir.Reduction })},
		Results:     map[int]passes.Layout{},
		RestIsZero:  len(p.dropped) > 0,
		CannotFault: !o.mayFault(p.consumer.Launch),
	}
	for _, res := range p.results {
		r.Results[consumer.Params[res.loaded]] = res.layout
		derived.recomputed = append(derived.recomputed, p.consumer.Args[res.loaded].View)
	}
	bounds := newBoundsList(len(list.params))
	r.Producer.Guard = bounds.guard(p.producer.at(), p.cells.Hull(p.producer.at()))
	for _, value := range bounds.values {
		list.addParam(new(passes.BoundParam()), plan.Arg{Bits: uint64(value)})
		derived.writtenUses = append(derived.writtenUses, 0)
	}
	for i, a := range list.args {
		if a.View != nil && slices.Contains(p.dropped, a.View.Buffer) {
			list.args[i].View = withoutMemory(a.View)
		}
	}

	key := fmt.Sprint("recomputed ", p.consumer.Code.ID, p.producer.Code.ID, consumer.Params, r.Producer.Params, r.Producer.Guard, r.Results, r.RestIsZero, r.CannotFault)
	code := o.trialCode(key, func() *plan.Code {
		name := fmt.Sprintf("%s(%s)", consumer.Kernel.Name, producer.Name)
		return plan.FusedCode(plan.Must(passes.Recompute(name, list.params, consumer, r)), []*plan.Code{p.consumer.Code})
	})
	if code == nil {
		return placedPart{}, errors.New("the plan has too many new kernels")
	}
	l := &plan.Launch{Code: code, Range: p.consumer.Range, Args: list.args, Values: list.values, Made: p.consumer.Made}
	o.derivations[l] = derived
	return o.atOwnRange(plan.Stage{Launch: l, Site: p.consumer.Site}), nil
}

// wouldBeHuge reports whether recomputing would give a kernel that is not even worth building, to see what it shares.
func (o *optimiser) wouldBeHuge(p *pairing) bool {
	var size kernelSize
	for _, part := range [...]placedPart{p.producer, p.consumer} {
		size.addCode(part.Launch)
		for i := range part.Args {
			size.addParam(&part.Code.IR.Params[i])
		}
	}
	loads := 0
	for v := range p.consumer.Code.General().Instrs() {
		if v.Op == ir.Load && slices.ContainsFunc(p.results, func(r result) bool { return r.loaded == v.Param }) {
			loads++
		}
	}
	return !size.fitsFused(o.target) || loads*p.producer.Code.General().Values > o.target.StencilFusion.MaxUnsharedWeight
}

// trialCode returns the code with some key, which the plan may or may not come to use. It returns nil if the plan has tried too many.
func (o *optimiser) trialCode(key string, build func() *plan.Code) *plan.Code {
	if o.trialCodes[key] == nil && len(o.trialCodes) < o.target.StencilFusion.MaxTrials {
		o.trialCodes[key] = o.cache.get(key, build)
	}
	return o.trialCodes[key]
}

// joinByRecomputing has a launch join one of the groups that it follows, or several that become one, by
// recomputing their parts. It updates deps, and returns the group and how the launch fits there, or nil.
func (o *optimiser) joinByRecomputing(s plan.Stage, class plan.Class, deps []*group) (*group, fit) {
	tried := deps[max(0, len(deps)-maxTriedDeps):]
	for _, g := range tried {
		if g.fused == nil || g.class != class {
			continue
		}
		for _, other := range tried {
			if other.number <= g.number || !o.mayMerge(g, other, s.Launch, deps) {
				continue
			}
			if both, why := o.joined(g.fused, other.fused); why.kind == noObstacle {
				if r := o.acceptRecomputing(both, s); r != nil {
					g.absorb(other, r.fused, deps)
					return g, r.how
				}
			}
		}
		if !g.canMoveTo(g.levelAfter(deps)) {
			continue
		}
		if r := o.acceptRecomputing(g.fused, s); r != nil {
			g.fused = r.fused
			return g, r.how
		}
	}
	return nil, fit{}
}

// acceptRecomputing is [optimiser.recomputeAfter] for a caller that will use the result, unless it is nil.
func (o *optimiser) acceptRecomputing(f *fusedLaunch, s plan.Stage) *recomputed {
	r, err := o.recomputeAfter(f, s)
	if r == nil || err != nil || !o.reserveKernel(kernelKey("recomputed", []plan.Stage{r.how.last.Stage})) {
		return nil
	}
	for _, producer := range slices.Backward(r.producers) {
		o.report.note(Recomputed, "%v runs again in %v, for each neighbour that this reads", stageTitle(producer), stageTitle(r.consumer))
	}
	for _, b := range r.dropped {
		o.report.note(Dropped, "%s is recomputed, and never stored", o.report.name(b))
	}
	return r
}

package optimise

// This file makes one launch of several. Its code depends on the kernels and on
// which of their arguments are the same, never on sizes or values.

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// A blend is launches over one range, and the parameters that they have when fused.
type blend struct {
	parts    []plan.Stage
	bindings []int // of all the parts' parameters in turn
	params   []ir.Param
	args     []plan.Arg
	values   []uint64
	uses     []plan.Use // without repeats
	bulk     bulk
}

// A bulk is how much there is of each thing that a kernel can have too much of.
type bulk struct{ params, words, weight, valueBytes, localBytes, fields int }

func (b *bulk) addKernel(l *plan.Launch) {
	b.weight, b.words = b.weight+l.Code.Weight, b.words+1
	for _, p := range l.Code.IR.Params[len(l.Args):] {
		b.localBytes += (p.Bytes + 15) &^ 15
	}
}

func (b *bulk) addParam(p *ir.Param) {
	b.params, b.words = b.params+1, b.words+1+2*p.Rank
	switch p.Role {
	case ir.Scalar:
		b.valueBytes, b.words = b.valueBytes+(p.Bytes+15)&^15, b.words+p.Bytes/8
	case ir.Reduction:
		b.fields += max(1, len(p.Fields))
	}
}

// bulkOf returns that of a kernel made of stages, which share no parameter.
func bulkOf(stages ...plan.Stage) *bulk {
	const wordsPerRange = 4*ir.MaxRank + 2
	b := new(bulk)
	for _, s := range stages {
		b.addKernel(s.Launch)
		b.words += wordsPerRange + len(s.Parts)
		for i := range s.Args {
			b.addParam(&s.Code.IR.Params[i])
		}
	}
	return b
}

// fitsLaunch reports whether stages can be one kernel. A GPU sets aside the sum of
// their local memory for every thread that it can hold.
func (b *bulk) fitsLaunch(t *target.Target) bool {
	return b.words <= t.Optimiser.MaxArgumentWords && b.localBytes <= ir.MaxLocalBytes
}

// find returns the parameter that already stands for an argument, or −1.
func (b *blend) find(p *ir.Param, v *plan.View) int {
	for i := 0; p.Role == ir.Array && i < len(b.params); i++ {
		if q := &b.params[i]; q.Role == ir.Array && q.Type == p.Type && q.Rank == p.Rank && *b.args[i].View == *v {
			return i
		}
	}
	return -1
}

// shares returns the bytes that an index of l would not have to fetch again.
func (b *blend) shares(l *plan.Launch) (bytes int) {
	for i, a := range l.Args {
		if p := &l.Code.IR.Params[i]; p.Rank > 0 && b.find(p, a.View) >= 0 {
			bytes += a.View.Elem
		}
	}
	return bytes
}

func (b *blend) fits(l *plan.Launch, t *target.Target) bool {
	sum := b.bulk
	sum.addKernel(l)
	for i, a := range l.Args {
		if p := &l.Code.IR.Params[i]; b.find(p, a.View) < 0 {
			sum.addParam(p)
		}
	}
	return len(b.parts) < t.Fusion.MaxParts && sum.weight <= t.Fusion.MaxWeight && sum.fitsLaunch(t) && sum.params <= ir.MaxParams &&
		sum.valueBytes <= ir.MaxValueBytes && sum.fields <= ir.MaxFields
}

func (b *blend) add(s plan.Stage) {
	b.parts = append(b.parts, s)
	b.bulk.addKernel(s.Launch)
	for i, a := range s.Args {
		p := &s.Code.IR.Params[i]
		param := b.find(p, a.View)
		if param < 0 {
			if p.Role == ir.Scalar && p.Type == ir.Void {
				a.Bits += uint64(len(b.values))
			}
			param, b.params, b.args = len(b.params), append(b.params, *p), append(b.args, a)
			b.bulk.addParam(p)
		}
		b.bindings = append(b.bindings, param)
	}
	b.values = append(b.values, s.Values...)
	plan.OwnUses(s.Launch, func(u plan.Use) {
		repeats := func(v plan.Use) bool {
			return *u.View == *v.View && u.Access == v.Access && u.Reduces == v.Reduces && u.Pattern() == v.Pattern()
		}
		if u.Access != 0 && !slices.ContainsFunc(b.uses, repeats) {
			b.uses = append(b.uses, u)
		}
	})
}

// launches returns the fused launch, or else the parts.
func (o *optimiser) launches(b *blend) []plan.Stage {
	if len(b.parts) == 1 {
		return b.parts
	}
	keepings := b.keepings()
	if !o.affords(b.key(keepings)) {
		return b.parts
	}
	l := &plan.Launch{Code: o.fusedCode(b, keepings), Range: b.parts[0].Range, Args: b.args, Values: b.values, Parts: b.parts}
	o.note(Fused, "%s at %v, over %v", l.Code.IR.Name, b.parts[0].Site, l.Range)
	dropped, mayDrop := false, o.FusesIR && !comparesAddresses(l)
	for i, a := range b.args {
		if mayDrop && keepings[i] != passes.InMemory && l.Code.Accesses[i] == ir.Writes && o.uses[a.View.Buffer] == b.mentions(i) {
			o.note(Dropped, "%s lives in registers", o.report.name(a.View.Buffer))
			keepings[i] = passes.NeverStored
			b.args[i].View = withoutMemory(a.View)
			dropped = true
		}
	}
	if dropped {
		l.Code = o.fusedCode(b, keepings)
	}
	return []plan.Stage{{Launch: l, Site: b.parts[0].Site}}
}

// comparesAddresses reports whether a launch can tell where its arrays are, even those that it does not access.
func comparesAddresses(l *plan.Launch) bool { return l.Code.IR.Count(ir.Address) > 0 }

// nowhere is the buffer of a view that only has extents.
var nowhere = &plan.Buffer{Storage: plan.Memory{}}

// withoutMemory returns a view with the extents of v, for a kernel to check its indices against.
func withoutMemory(v *plan.View) *plan.View {
	bare := v.On(nowhere)
	bare.Offset = 0
	return bare
}

// mentions counts the arguments that a parameter stands for.
func (b *blend) mentions(param int) (n int) {
	for _, p := range b.bindings {
		if p == param {
			n++
		}
	}
	return n
}

// keepings finds the elements that are written, and can then be read from a register.
func (b *blend) keepings() []passes.Placement {
	keepings, box := make([]passes.Placement, len(b.params)), b.parts[0].Range
	for i, p := range b.params {
		v := b.args[i].View
		if p.Role != ir.Array || p.Type == ir.Void || p.Rank != box.Rank || box.Rank > 0 && !v.Box().Contains(box) {
			continue
		}
		aliases := func(a plan.Arg) bool { return a.View != nil && a.View.Overlaps(v) }
		if slices.ContainsFunc(b.args[:i], aliases) || slices.ContainsFunc(b.args[i+1:], aliases) {
			continue
		}
		for _, u := range b.uses {
			if *u.View != *v {
				continue
			}
			if u.Pattern()&analysis.Element == 0 {
				keepings[i] = passes.InMemory
				break
			}
			if u.Pattern()&analysis.Total != 0 {
				keepings[i] = passes.StoredOnce
			} else if u.Access&ir.Writes != 0 {
				keepings[i] = max(keepings[i], passes.WrittenThrough)
			}
		}
		// A register starts with a load, which is wasted on an element that the parts may leave alone.
		if keepings[i] == passes.WrittenThrough && !b.surelyUses(v) {
			keepings[i] = passes.InMemory
		}
	}
	return keepings
}

// surelyUses reports whether some part always reads or writes its own element of a view.
func (b *blend) surelyUses(v *plan.View) bool {
	for _, s := range b.parts {
		for i, a := range s.Args {
			if a.View != nil && *a.View == *v && surelyUses(s.Launch, i) {
				return true
			}
		}
	}
	return false
}

// keyOf identifies a kernel that has stages.
func keyOf(kind string, stages []plan.Stage) string {
	key := []byte(kind)
	for _, s := range stages {
		key = binary.LittleEndian.AppendUint64(key, uint64(s.Code.ID))
	}
	return string(key)
}

func (b *blend) key(keepings []passes.Placement) string {
	key := []byte(keyOf(fmt.Sprint(len(b.parts), " "), b.parts))
	for _, param := range b.bindings {
		key = append(key, byte(param), byte(keepings[param]))
	}
	return string(key)
}

// fusedCode returns the code of a blend. A plan gets the same one each time that it asks,
// even if other plans evict it from the cache meanwhile, as the phases of a loop must agree.
func (o *optimiser) fusedCode(b *blend, keepings []passes.Placement) *plan.Code {
	key := b.key(keepings)
	if o.codes[key] == nil {
		o.codes[key] = o.cache.get(key, func() *plan.Code { return b.build(keepings) })
	}
	return o.codes[key]
}

func (b *blend) build(keepings []passes.Placement) *plan.Code {
	var (
		parts []passes.Part
		codes []*plan.Code
	)
	bindings := b.bindings
	for _, s := range b.parts {
		parts = append(parts, passes.Part{Kernel: s.Code.IR, Params: bindings[:len(s.Args)]})
		codes = append(codes, s.Code)
		bindings = bindings[len(s.Args):]
	}
	fused := plan.Must(passes.Fuse(nameOf(b.parts), b.params, keepings, parts))
	return plan.FusedCode(fused, codes)
}

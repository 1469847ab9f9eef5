package optimise

// This file makes one launch of several. Its code depends on the kernels and on
// which of their arguments are the same, never on sizes or values.

import (
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// A fusedLaunch is launches over one range, and the parameters that they have as one kernel.
// Parts that are passed the same view share a parameter. For mul(t, a, b) and add(c, t), the
// parameters are t, a, b and c, and the bindings are 0, 1, 2 and 3, 0.
type fusedLaunch struct {
	parts    []plan.Stage
	bindings []int // for each argument of each part in turn, the parameter that stands for it

	params []ir.Param
	args   []plan.Arg // by parameter
	values []uint64   // see [plan.Launch.Values]

	uses []plan.Use // those of the parts that access memory, without repeats
	size kernelSize
}

// indices returns the range of all the parts.
func (f *fusedLaunch) indices() plan.Box { return f.parts[0].Range }

// paramFor returns the parameter that already stands for a view that is passed to p, or −1. Only arrays are shared.
func (f *fusedLaunch) paramFor(p *ir.Param, v *plan.View) int {
	if p.Role != ir.Array {
		return -1
	}
	for i := range f.params {
		own := &f.params[i]
		if own.Role == ir.Array && own.Type == p.Type && own.Rank == p.Rank && *f.args[i].View == *v {
			return i
		}
	}
	return -1
}

// sharedBytes returns how many bytes an index of l would not have to fetch again, if it became a part.
func (f *fusedLaunch) sharedBytes(l *plan.Launch) int {
	bytes := 0
	for i, a := range l.Args {
		if p := &l.Code.IR.Params[i]; p.Rank > 0 && f.paramFor(p, a.View) >= 0 {
			bytes += a.View.Elem
		}
	}
	return bytes
}

// hasRoomFor reports whether the kernel would be within the limits with l as one more part.
func (f *fusedLaunch) hasRoomFor(l *plan.Launch, t *target.Target) bool {
	size := f.size
	size.addCode(l)
	for i, a := range l.Args {
		if p := &l.Code.IR.Params[i]; f.paramFor(p, a.View) < 0 {
			size.addParam(p)
		}
	}
	return len(f.parts) < t.Fusion.MaxParts && size.fitsFused(t)
}

// add appends a part.
func (f *fusedLaunch) add(part plan.Stage) {
	f.parts = append(f.parts, part)
	f.size.addCode(part.Launch)
	for i, a := range part.Args {
		p := &part.Code.IR.Params[i]
		param := f.paramFor(p, a.View)
		if param < 0 {
			param = f.addParam(p, a)
		}
		f.bindings = append(f.bindings, param)
	}
	f.values = append(f.values, part.Values...)
	plan.OwnUses(part.Launch, f.addUse)
}

// addParam adds a parameter for an argument of the newest part, whose values must not have been added yet.
func (f *fusedLaunch) addParam(p *ir.Param, a plan.Arg) (param int) {
	if isAggregate := p.Role == ir.Scalar && p.Type == ir.Void; isAggregate {
		a.Bits += uint64(len(f.values)) // where it starts in the values of all the parts
	}
	f.params = append(f.params, *p)
	f.args = append(f.args, a)
	f.size.addParam(p)
	return len(f.params) - 1
}

func (f *fusedLaunch) addUse(u plan.Use) {
	isRepeat := func(known plan.Use) bool {
		return *u.View == *known.View && u.Access == known.Access && u.Reduces == known.Reduces && u.Pattern() == known.Pattern()
	}
	if u.Access != 0 && !slices.ContainsFunc(f.uses, isRepeat) {
		f.uses = append(f.uses, u)
	}
}

// launchesOf returns the one launch that does the work of all the parts. If the plan
// has no room for another kernel, it returns the parts.
func (o *optimiser) launchesOf(f *fusedLaunch) []plan.Stage {
	if len(f.parts) == 1 {
		return f.parts
	}
	placements := f.placements()
	if !o.reserveKernel(f.key(placements)) {
		return f.parts
	}
	site := f.parts[0].Site
	l := &plan.Launch{Code: o.fusedCode(f, placements), Range: f.indices(), Prefix: f.parts[0].Prefix, Args: f.args, Values: f.values, Parts: f.parts}
	o.report.note(Fused, "%s at %v, over %v", l.Code.IR.Name, site, rangeTitle{l, o.report})
	if o.dropTemps(f, l, placements) {
		l.Code = o.fusedCode(f, placements)
	}
	return []plan.Stage{{Launch: l, Site: site}}
}

// key identifies the fused kernel that has a placement for each parameter.
func (f *fusedLaunch) key(placements []passes.Placement) string {
	key := strconv.AppendInt(nil, int64(len(f.parts)), 10)
	key = append(key, ' ')
	key = appendCodeIDs(key, f.parts)
	for _, param := range f.bindings {
		key = binary.AppendUvarint(key, uint64(param))
		key = append(key, byte(placements[param]))
	}
	return string(key)
}

// fusedCode returns the code of a fused launch. A plan gets the same one each time that it asks,
// even if other plans evict it from the cache meanwhile, as the phases of a loop must agree.
func (o *optimiser) fusedCode(f *fusedLaunch, placements []passes.Placement) *plan.Code {
	key := f.key(placements)
	if o.fusedCodes[key] == nil {
		o.fusedCodes[key] = o.cache.get(key, func() *plan.Code { return f.buildCode(placements) })
	}
	return o.fusedCodes[key]
}

func (f *fusedLaunch) buildCode(placements []passes.Placement) *plan.Code {
	parts := make([]passes.Part, len(f.parts))
	codes := make([]*plan.Code, len(f.parts))
	bindings := f.bindings
	for i, part := range f.parts {
		parts[i] = passes.Part{Kernel: part.Code.IR, Params: bindings[:len(part.Args)]}
		codes[i] = part.Code
		bindings = bindings[len(part.Args):]
	}
	kernel := plan.Must(passes.Fuse(fusedName(f.parts), f.params, placements, parts))
	return plan.FusedCode(kernel, codes)
}

package frontend

// This file refuses a reduction's Add on memory that several indices may share.
//
// Only a reduction that is a parameter of the kernel is combined across indices.
// Any other is an ordinary variable, which Add reads and writes back, so
// groups[i%4].Add(1) would lose counts. An Add on an array or on shared memory
// is therefore allowed only where each index has an element of its own.

import (
	"go/types"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

// A sharedAdd is a call of Add on an array or on shared memory.
type sharedAdd struct {
	param   int         // the index of the IR parameter that holds the reduction
	refusal *Diagnostic // what to report if indices may share the element

	// These come from the probe; see [lowering.checkAdds].
	block    *ir.Block   // nil if the call cannot be reached
	location []*ir.Value // the element's indices, and the offset within it
}

// markPrefix starts the text of a Print that stands for an Add. The number of the Add follows.
const markPrefix = "\x00add "

// noteAdd lists a call of Add on the reduction, of type t, that r points to.
func (f *frame) noteAdd(r *ref, t types.Type) {
	for _, p := range r.targets {
		param := f.paramOf(p)
		if !param.Role.IsContended() {
			continue
		}
		if f.probing {
			f.markAdd(r, p)
		}
		f.adds = append(f.adds, &sharedAdd{param: p.param, refusal: f.refusalOfAdd(param, t)})
	}
}

// markAdd emits a Print of where r points, if that is in p.
func (f *frame) markAdd(r *ref, p *place) {
	location := append(r.indices(f.paramOf(p).Rank), r.offset)
	text := markPrefix + strconv.Itoa(len(f.adds)) + " " + strings.Repeat("%v", len(location))
	f.If(f.leadsTo(r, p), func() { f.Emit(ir.Value{Op: ir.Print, Text: text, Args: location}) })
}

// markedAdd returns the number of the Add that an instruction stands for, if it is such a Print.
func markedAdd(v *ir.Value) (number int, ok bool) {
	rest, ok := strings.CutPrefix(v.Text, markPrefix)
	if !ok {
		return 0, false
	}
	digits, _, _ := strings.Cut(rest, " ")
	number, err := strconv.Atoi(digits)
	return number, err == nil
}

// atomicsFor says what combines values as each reduction does, in memory that is shared.
var atomicsFor = map[string]string{
	"Sum":    "take a *kernel.Sums, or keep numbers there and call kernel.AtomicAdd",
	"Min":    "take a *kernel.Mins, or keep numbers there and call kernel.AtomicMin",
	"Max":    "take a *kernel.Maxes, or keep numbers there and call kernel.AtomicMax",
	"All":    "keep integers there and call kernel.AtomicAnd",
	"Any":    "keep integers there and call kernel.AtomicOr",
	"Reduce": "launch one index for each element",
}

func (f *frame) refusalOfAdd(param ir.Param, t types.Type) *Diagnostic {
	kind, _ := gotype.OfKernel(t)
	workers, worker := "indices", "index"
	if f.threaded {
		workers, worker = "threads", "thread"
	}
	return f.diagnostic("several %s may call Add on one %s in %s, and would lose each other's values; %s, or take a *%[2]s as a parameter. "+
		"If no other %[5]s uses the element, copy it to a variable, call Add on that, and store it back",
		workers, gotype.Name(t), param.Name, atomicsFor[kind], worker)
}

// checkAdds refuses the first Add whose element may be shared. Where an Add acts
// is clear only in finished IR, so it lowers the kernel once more as a probe, in
// which a Print marks each.
func (l *lowering) checkAdds() {
	l.probing = true
	l.runAttempt()
	probe, err := passes.Tidy(l.Finish())
	if err != nil {
		return // the kernel itself fails in the same way
	}
	for _, b := range probe.Blocks {
		for _, v := range b.Instrs {
			if number, ok := markedAdd(v); ok {
				l.adds[number].block = b
				l.adds[number].location = v.Args
			}
		}
	}
	if add := newOwnership(probe).firstShared(l.adds); add != nil {
		panic(add.refusal)
	}
}

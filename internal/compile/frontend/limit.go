package frontend

// This file words the refusal of a kernel that is past a limit:
//
//	the kernel has 81920 bytes of local arrays, and the limit is 65536: stack takes 49152 at trace.go:12,
//	and a copy of rows takes 32768 at trace.go:20; make them smaller, …

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A kernelLimit is a limit on a sum over a kernel's parameters.
type kernelLimit struct {
	most   int
	share  func(ir.Param) int // how much a parameter counts
	advice string
}

// kernelLimits has them in the order that the IR checks them.
var kernelLimits = []kernelLimit{
	{ir.MaxParams, countIfPassed, "put numbers in one struct, and arrays of one type in one array with another dimension"},
	{ir.MaxValueBytes, bytesIf(ir.Scalar), "put the largest in an array on the device, and take a pointer or a slice"},
	{ir.MaxSharedBytes, bytesIf(ir.Shared), "use smaller tiles, or keep the data in an array on the device"},
	{ir.MaxLocalBytes, bytesIf(ir.Local), "make them smaller, use a pointer or a slice in place of a copy, or pass a braid.Temp with a row for each index"},
	{ir.MaxTableBytes, bytesIf(ir.Table), "put the largest in an array on the device, and take a slice"},
	{ir.MaxFields, numbersIfReduction, "split the kernel, or take a kernel.Sums, Mins or Maxes, which have an element for each key"},
}

func countIfPassed(p ir.Param) int {
	if p.Role.IsPassed() {
		return 1
	}
	return 0
}

func bytesIf(role ir.Role) func(ir.Param) int {
	return func(p ir.Param) int {
		if p.Role == role {
			return p.PaddedBytes()
		}
		return 0
	}
}

func numbersIfReduction(p ir.Param) int {
	if p.Role == ir.Reduction {
		return len(p.Parts())
	}
	return 0
}

// A limitUse is how much one variable or parameter of the source counts towards a limit.
type limitUse struct {
	name   string
	pos    token.Pos
	amount int
	times  int // how many inlined calls have the variable
}

// maxNamedUses is the most variables that a refusal names.
const maxNamedUses = 5

// refusalOf returns the diagnostic for an error of [lowering.tidy].
func (l *lowering) refusalOf(err error, k *ir.Kernel, places []*place) *Diagnostic {
	d := diagnose(l.program.fset, l.top.fn.Pos(), "%v", err)
	if _, isLimit := errors.AsType[*ir.LimitError](err); !isLimit {
		return d
	}
	for _, limit := range kernelLimits {
		if uses, total := l.usesOf(limit, k, places); total > limit.most {
			d.Message += ": " + l.listUses(uses) + "; " + limit.advice
			break
		}
	}
	return d
}

// usesOf returns what counts towards a limit, the largest first.
func (l *lowering) usesOf(limit kernelLimit, k *ir.Kernel, places []*place) (uses []limitUse, total int) {
	for i, param := range k.Params {
		use := limitUse{name: param.Name, pos: places[i].pos, amount: limit.share(param), times: 1}
		if use.amount == 0 {
			continue
		}
		total += use.amount
		if declared := l.parameterWith(param); declared != nil {
			use.name, use.pos = declared.Name(), declared.Pos()
		}
		same := slices.IndexFunc(uses, func(u limitUse) bool { return u.name == use.name && u.pos == use.pos })
		switch {
		case same < 0:
			uses = append(uses, use)
		case param.Role == ir.Local && uses[same].amount == use.amount:
			uses[same].times++
		default:
			uses[same].amount += use.amount
		}
	}
	slices.SortStableFunc(uses, func(a, b limitUse) int { return cmp.Compare(b.amount*b.times, a.amount*a.times) })
	return uses, total
}

// parameterWith returns the parameter of the kernel's function that an IR parameter is, or is a field of, or nil.
func (l *lowering) parameterWith(param ir.Param) *ssa.Parameter {
	if param.Role == ir.Local || param.Role == ir.Table {
		return nil
	}
	for _, declared := range l.top.fn.Params {
		rest, hasPrefix := strings.CutPrefix(param.Name, declared.Name())
		if hasPrefix && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			return declared
		}
	}
	return nil
}

func (l *lowering) listUses(uses []limitUse) string {
	var phrases []string
	for _, use := range uses[:min(len(uses), maxNamedUses)] {
		phrase := fmt.Sprintf("%s takes %d", use.name, use.amount)
		if use.times > 1 {
			phrase += fmt.Sprintf(" in each of %d calls", use.times)
		}
		if use.pos.IsValid() {
			phrase += " at " + gossa.FileAndLine(l.program.fset, use.pos)
		}
		phrases = append(phrases, phrase)
	}
	if rest := len(uses) - maxNamedUses; rest > 0 {
		phrases = append(phrases, fmt.Sprintf("and %d more", rest))
	}
	return strings.Join(phrases, ", ")
}

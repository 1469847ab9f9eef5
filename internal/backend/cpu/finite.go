package cpu

// This file looks for the NaNs and infinities that a launch stores, for BRAID_CHECK=nan.
//
// The CPU runs the user's own function, which has no tests of its stores. So the elements that
// a launch can write are examined afterwards. One that had the same value before the launch
// is blamed on it only if it is sure to have been stored again: a border of infinities
// that a kernel leaves alone is no fault.

import (
	"fmt"
	"iter"
	"math"
	"reflect"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// A suspect is some elements of one argument to which a launch may store floats.
type suspect struct {
	param   int
	box     plan.Box   // of the argument's indices
	floats  []ir.Field // of an element; an infinite identity is a value that is no fault
	certain bool       // the launch stores every one of those

	past []floatClass // of each float of each element, before the launch; nil if certain
}

// A floatClass tells apart the values that are not finite.
type floatClass uint8

const (
	finite floatClass = iota
	notANumber
	positiveInfinity
	negativeInfinity
)

func classOf(x float64) floatClass {
	switch {
	case math.IsNaN(x):
		return notANumber
	case math.IsInf(x, 1):
		return positiveInfinity
	case math.IsInf(x, -1):
		return negativeInfinity
	}
	return finite
}

// launchAndCheck runs a launch whose code has the tests for NaNs and infinities in its IR.
func (q *queue) launchAndCheck(checked *plan.Launch) error {
	l := *checked
	l.Code = checked.Code.Unchecked
	suspects := suspectsOf(&l)
	for i := range suspects {
		suspects[i].notePast(&l)
	}
	if err := q.launch(&l); err != nil || q.gate.Err() != nil {
		return err
	}
	for _, s := range suspects {
		if fault := s.findFault(&l); fault != nil {
			return l.Code.ForUser(fault)
		}
	}
	return nil
}

func suspectsOf(l *plan.Launch) (suspects []suspect) {
	k := l.Code.IR
	for param, p := range k.Passed() {
		if p.Role == ir.Reduction {
			suspects = append(suspects, suspect{param: param, floats: floatsAmong(p.Parts()), certain: true})
		}
		if p.Role == ir.Keyed && p.Type.IsFloat() {
			totals := l.Args[param].View
			suspects = append(suspects, suspect{param: param, box: totals.Box(), floats: []ir.Field{p.KeyedTotal()}, certain: true})
		}
	}
	if l.Range.Size() == 0 {
		return suspects
	}
	// Other tasks may be writing any element outside the footprint by which the launch was ordered.
	for _, touch := range l.Touches() {
		if touch.Op == ir.Load || len(linesThatStore(k, touch.Param)) == 0 {
			continue
		}
		suspects = append(suspects, suspect{
			param:   touch.Param,
			box:     plan.Box{Rank: k.Params[touch.Param].Rank, Lo: touch.Lo, Hi: touch.Hi},
			floats:  floatsOf(l.Code, touch.Param),
			certain: touch.Op == ir.Store && touch.Certain && l.Prefix == nil,
		})
	}
	return suspects
}

// linesThatStore returns the different lines on which a kernel gives floats to an array or a reduction.
func linesThatStore(k *ir.Kernel, param int) map[ir.Pos]bool {
	lines := map[ir.Pos]bool{}
	for v := range k.Instrs() {
		if v.Param == param && (v.Op == ir.Reduce || k.StoresFloat(v)) {
			lines[v.Pos] = true
		}
	}
	return lines
}

func floatsAmong(fields []ir.Field) (floats []ir.Field) {
	for _, f := range fields {
		if f.Type.IsFloat() {
			floats = append(floats, f)
		}
	}
	return floats
}

// floatsOf returns the floats in an element of an array parameter.
func floatsOf(code *plan.Code, param int) []ir.Field {
	if p := code.IR.Params[param]; !p.IsAggregate() {
		return []ir.Field{{Type: p.Type}}
	}
	return appendFloats(nil, code.Types[param], 0)
}

// appendFloats adds the floats of a value of type t that starts at an offset.
func appendFloats(floats []ir.Field, t reflect.Type, offset int) []ir.Field {
	switch t.Kind() {
	case reflect.Float32:
		return append(floats, ir.Field{Offset: offset, Type: ir.F32})
	case reflect.Float64:
		return append(floats, ir.Field{Offset: offset, Type: ir.F64})
	case reflect.Complex64:
		return appendFloats(floats, reflect.TypeFor[[2]float32](), offset)
	case reflect.Complex128:
		return appendFloats(floats, reflect.TypeFor[[2]float64](), offset)
	case reflect.Array:
		for i := range t.Len() {
			floats = appendFloats(floats, t.Elem(), offset+i*int(t.Elem().Size()))
		}
	case reflect.Struct:
		for field := range t.Fields() {
			floats = appendFloats(floats, field.Type, offset+int(field.Offset))
		}
	}
	return floats
}

// values yields each of the suspect's floats, after the index of its element. One that equals its identity is given as 0.
func (s *suspect) values(l *plan.Launch) iter.Seq2[[ir.MaxRank]int, float64] {
	view := l.Args[s.param].View
	return func(yield func([ir.MaxRank]int, float64) bool) {
		for position := range s.box.Size() {
			var index [ir.MaxRank]int
			offset := 0
			for dim := s.box.Rank - 1; dim >= 0; dim-- {
				index[dim] = s.box.Lo[dim] + position%s.box.Extent(dim)
				position /= s.box.Extent(dim)
				offset += index[dim] * view.Strides[dim]
			}
			for _, f := range s.floats {
				bits := f.Type.Decode(view.Host()[offset+f.Offset:])
				if bits == f.Identity {
					bits = 0
				}
				if !yield(index, f.Type.Float(bits)) {
					return
				}
			}
		}
	}
}

// notePast must be called before the launch.
func (s *suspect) notePast(l *plan.Launch) {
	if s.certain {
		return
	}
	for _, x := range s.values(l) {
		s.past = append(s.past, classOf(x))
	}
}

// findFault returns nil unless the launch has left a NaN or an infinity among the suspect's floats.
func (s *suspect) findFault(l *plan.Launch) *errs.Fault {
	seen := 0
	for index, x := range s.values(l) {
		if class := classOf(x); class != finite && (s.certain || class != s.past[seen]) {
			return s.fault(l.Code.IR, index[:s.box.Rank], x)
		}
		seen++
	}
	return nil
}

// fault says that an element has the value x. It has a line if only one stores to the argument.
func (s *suspect) fault(k *ir.Kernel, element []int, x float64) *errs.Fault {
	what := "an infinity"
	if math.IsNaN(x) {
		what = "NaN"
	}
	fault := &errs.Fault{Kernel: k.Name, Reason: fmt.Sprintf("stored %s in argument %s", what, k.Params[s.param].Name)}
	if len(element) > 0 {
		fault.Reason += fmt.Sprint(", at element ", element)
	}
	if lines := linesThatStore(k, s.param); len(lines) == 1 {
		for line := range lines {
			fault.File = line.File
			fault.Line = line.Line
		}
	}
	return fault
}

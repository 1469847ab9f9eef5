package optimise

// This file works out what fusion must know of a launch's footprint, once for all the launches of a plan that are alike.

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// A survey is the zones of a launch that has not been fused, and what follows from them.
type survey struct {
	zones    []analysis.Zone
	mayFault bool      // some index could fail a check, or panic
	reaches  [][]reach // by argument
	// magnitude bounds the terms of the operands of those, and their indices.
	magnitude float64
}

// maxSurveys bounds the different launches of a plan that are surveyed, since
// each takes far longer than all else that is done for a task.
const maxSurveys = 1024

// surveyOf returns the survey of a launch, or nil if the plan has had too many.
func (o *optimiser) surveyOf(l *plan.Launch) *survey {
	var buffer [128]byte
	key := appendSurveyKey(buffer[:0], l)
	known := o.surveys[string(key)]
	if known == nil && len(o.surveys) < maxSurveys {
		known = newSurvey(l)
		o.surveys[string(key)] = known
	}
	return known
}

// appendSurveyKey appends all that the zones of a launch depend on.
func appendSurveyKey(key []byte, l *plan.Launch) []byte {
	key = binary.AppendUvarint(key, uint64(l.Code.ID))
	key = appendNumbers(key, l.Range.Lo[:l.Range.Rank])
	key = appendNumbers(key, l.Range.Hi[:l.Range.Rank])
	for i, a := range l.Args {
		if a.View != nil {
			key = appendNumbers(key, a.View.Extents[:l.Code.IR.Params[i].Rank])
		} else if l.Code.IR.Params[i].Type.IsInt() {
			key = binary.AppendUvarint(key, a.Bits)
		}
	}
	return l.AppendScalarsKey(key)
}

func appendNumbers(key []byte, numbers []int) []byte {
	for _, n := range numbers {
		key = binary.AppendVarint(key, int64(n))
	}
	return key
}

func newSurvey(l *plan.Launch) *survey {
	s := &survey{zones: analysis.Zones(l.Code.General(), l.Facts(nil)), reaches: make([][]reach, len(l.Args))}
	for i := range s.zones {
		zone := &s.zones[i]
		s.mayFault = s.mayFault || zone.Unproved != nil
		for _, access := range zone.Accesses {
			param := access.Instr.Param
			r := reach{indices: spansOf(boxOf(zone, l.Range.Rank)), writes: access.Instr.Op != ir.Load}
			for dim, operand := range access.Operands[:l.Code.IR.Params[param].Rank] {
				r.operands[dim] = coordinateOf(operand)
				s.magnitude = max(s.magnitude, magnitude(operand, zone))
			}
			s.reaches[param] = append(s.reaches[param], r)
		}
	}
	return s
}

// magnitude bounds the terms of an operand, and the indices of its zone.
func magnitude(operand analysis.Affine, zone *analysis.Zone) float64 {
	size := func(a, b int) float64 { return max(math.Abs(float64(a)), math.Abs(float64(b))) }
	total := size(operand.Min, operand.Max)
	for dim, scale := range operand.Scale {
		total += size(scale, 1) * size(zone.Lo[dim], zone.Hi[dim])
	}
	return total
}

func coordinateOf(operand analysis.Affine) coordinate {
	c := coordinate{offset: span{int64(operand.Min), int64(operand.Max)}}
	for dim, scale := range operand.Scale {
		c.scale[dim] = int64(scale)
	}
	return c
}

// zonesOf returns the zones of a launch, or nil if it has no survey.
func (o *optimiser) zonesOf(l *plan.Launch) []analysis.Zone {
	if s := o.surveyOf(l); s != nil {
		return s.zones
	}
	return nil
}

// mayFault reports whether some index of a launch could fail a check, or panic.
func (o *optimiser) mayFault(l *plan.Launch) bool {
	s := o.surveyOf(l)
	return s == nil || s.mayFault
}

// maxMagnitude leaves room to add up a few products of an index, a scale and a stride.
const maxMagnitude = 1 << 56

// reachesOf returns the accesses that a part makes through a use, and whether they are known.
func (o *optimiser) reachesOf(u *partUse) (reaches []reach, known bool) {
	s := o.surveyOf(u.part.Launch)
	if s == nil || s.magnitude*float64(slices.Max(u.View.Strides[:])+1) > maxMagnitude {
		return nil, false
	}
	reaches = s.reaches[u.param]
	if u.part.isAnchored() {
		reaches = slices.Clone(reaches)
		for i := range reaches {
			reaches[i].moveTo(u.part.at())
		}
	}
	return reaches, true
}

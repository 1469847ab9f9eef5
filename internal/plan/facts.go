package plan

// This file tells the analyses what the host knows about a launch.
//
// They see nothing else of it, so whatever is remembered of their results must be keyed by these facts.
// That is why a struct gives only its fields that steer: the others may change without costing anything.

import (
	"encoding/binary"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// steeringScalars says which bools and fields the facts of a kernel's launches have.
type steeringScalars struct {
	forZones []ir.ScalarPlace
	forProof []ir.ScalarPlace // of the code's own IR
}

func (c *Code) findSteeringScalars() steeringScalars {
	isAggregate := func(p ir.Param) bool { return p.Role == ir.Scalar && p.IsAggregate() }
	isBool := func(p ir.Param) bool { return p.Role == ir.Scalar && p.Type == ir.Bool }
	hasAggregates := slices.ContainsFunc(c.IR.Params, isAggregate)
	if !hasAggregates && !slices.ContainsFunc(c.IR.Params, isBool) {
		return steeringScalars{}
	}
	s := steeringScalars{forZones: analysis.SteeringScalars(c.IR), forProof: analysis.ProvingScalars(c.IR)}
	if hasAggregates && c.isSurveyedInGeneral() { // in which p.offsets[k] has become a load of each element
		for _, place := range analysis.SteeringScalars(c.General()) {
			if !slices.Contains(s.forZones, place) {
				s.forZones = append(s.forZones, place)
			}
		}
	}
	return s
}

// Facts returns what zones and proofs of the launch can rely on, reusing the memory of args.
func (l *Launch) Facts(args []ir.ArgFacts) ir.Facts {
	return l.factsWith(l.Code.steering().forZones, args, nil)
}

// SetProofFacts sets some facts to those that help a proof of the launch's IR, and reuses their memory.
// More launches are alike in these than in their Facts.
func (l *Launch) SetProofFacts(facts *ir.Facts) {
	*facts = l.factsWith(l.Code.steering().forProof, facts.Args, facts.Scalars)
}

// factsWith returns facts that have the scalars at some places. It reuses the memory of args and scalars.
func (l *Launch) factsWith(places []ir.ScalarPlace, args []ir.ArgFacts, scalars []ir.ScalarFacts) ir.Facts {
	facts := ir.Facts{Lo: l.Range.Lo, Hi: l.Range.Hi, Threads: l.Threads, Args: args[:0], Scalars: scalars[:0]}
	for i, a := range l.Args {
		var arg ir.ArgFacts
		if a.View != nil {
			arg.Extents = a.View.Extents
		} else if l.Code.IR.Params[i].Type.IsInt() {
			arg.Bits = a.Bits
		}
		facts.Args = append(facts.Args, arg)
	}
	for _, place := range places {
		facts.Scalars = append(facts.Scalars, ir.ScalarFacts{ScalarPlace: place, Bits: l.scalarAt(place)})
	}
	return facts
}

// ThreadsPerIndex returns the number of threads in a block, or 1 for a kernel that takes indices.
func (l *Launch) ThreadsPerIndex() int { return max(1, l.Threads[0]*l.Threads[1]*l.Threads[2]) }

// scalarAt returns the bits of a bool argument, or of a field of one that is passed by value.
func (l *Launch) scalarAt(place ir.ScalarPlace) uint64 {
	if !l.Code.IR.Params[place.Param].IsAggregate() {
		return l.Args[place.Param].Bits
	}
	return place.Type.Decode(l.BytesOfValue(place.Param)[place.Offset:])
}

// AppendScalarsKey appends the Scalars of the launch's [Launch.Facts] to a key that identifies its code.
func (l *Launch) AppendScalarsKey(key []byte) []byte {
	for _, place := range l.Code.steering().forZones {
		key = binary.LittleEndian.AppendUint64(key, l.scalarAt(place))
	}
	return key
}

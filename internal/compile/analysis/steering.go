package analysis

// This file finds which of the scalars that a kernel is passed can matter to its zones and proofs. In
//
//	if p.periodic { x = (x + 1) % p.nx }
//	dst[i] = p.rate*src[x] + float32(p.step)
//
// p.periodic and p.nx steer. So launches that differ only in p.rate and p.step share all that is worked out for them.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// Steering reports, for each parameter, whether it is a scalar on which zones can depend: one that goes into an
// index, a check or a branch. Two launches that differ only in other scalars, such as a time or a seed, have the same zones.
func Steering(k *ir.Kernel) []bool { return sourcesOfZones(k).params() }

// Proving is Steering for the scalars that go into an index, a check, or a guard of those.
func Proving(k *ir.Kernel) []bool { return sourcesOfProofs(k).params() }

// SteeringScalars returns the places that [ir.Facts] should have among its Scalars for the sake of [Zones].
func SteeringScalars(k *ir.Kernel) []ir.ScalarPlace { return sourcesOfZones(k).places() }

// ProvingScalars returns those that help [Prove], which are fewer: it has no use for one that only chooses what is stored.
func ProvingScalars(k *ir.Kernel) []ir.ScalarPlace { return sourcesOfProofs(k).places() }

// sourcesOfProofs returns the sources of the indices, and those of their guards.
func sourcesOfProofs(k *ir.Kernel) *sourceSet {
	sources := sourcesOfIndices(k)
	for before := -1; before != sources.count; {
		before = sources.count
		for v := range k.Instrs() {
			switch {
			case v.ComparesIntegers() && slices.ContainsFunc(v.Args, sources.hasVariable): // it may be a guard
				sources.add(v.Args...)
			case v.Op == ir.Branch && sources.hasPhi && !v.Args[0].Op.IsComparison(): // it may rule out a way into a block
				sources.add(v.Args...)
			}
		}
	}
	return sources
}

// A sourceSet holds some integers and bools of a kernel, and all those that they are computed from.
type sourceSet struct {
	kernel   *ir.Kernel
	incoming map[*ir.Value][]*ir.Value
	has      []bool // by value ID
	count    int
	hasPhi   bool
}

// sourcesOfIndices returns the values that go into a check, or into the location of an access to an array.
func sourcesOfIndices(k *ir.Kernel) *sourceSet {
	s := &sourceSet{kernel: k, incoming: k.Incoming(), has: make([]bool, k.Values)}
	for v := range k.Instrs() {
		switch {
		case accessesArray(k, v):
			s.add(v.Args[:k.Params[v.Param].Operands()]...)
		case v.Op.IsCheck():
			s.add(v.Args...)
		}
	}
	return s
}

// sourcesOfZones returns those, and the values that go into a branch.
func sourcesOfZones(k *ir.Kernel) *sourceSet {
	s := sourcesOfIndices(k)
	for _, b := range k.Blocks {
		if end := b.Terminator(); end.Op == ir.Branch {
			s.add(end.Args...)
		}
	}
	return s
}

func (s *sourceSet) add(values ...*ir.Value) {
	pending := slices.Clone(values)
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if s.has[v.ID] || !isCounted(v.Type) {
			continue
		}
		s.has[v.ID] = true
		s.count++
		s.hasPhi = s.hasPhi || v.Op == ir.Phi
		pending = append(append(pending, v.Args...), s.incoming[v]...)
	}
}

func (s *sourceSet) hasVariable(v *ir.Value) bool { return s.has[v.ID] && v.Op != ir.Const }

// params reports, for each parameter, whether it is a scalar of the set.
func (s *sourceSet) params() []bool {
	has := make([]bool, len(s.kernel.Params))
	for v := range s.kernel.Instrs() {
		if v.Op == ir.Arg && s.has[v.ID] {
			has[v.Param] = true
		}
	}
	return has
}

// places returns the different places that the set's values may be read from.
func (s *sourceSet) places() (places []ir.ScalarPlace) {
	for v := range s.kernel.Instrs() {
		if !s.has[v.ID] || !isPassedScalar(s.kernel.Params, v) {
			continue
		}
		for _, offset := range offsetsOf(s.kernel, v) {
			place := ir.ScalarPlace{Param: v.Param, Offset: offset, Type: v.Type}
			// An unrolled loop may have a load that is out of range, behind a check that fails.
			isInRange := 0 <= offset && offset <= s.kernel.Params[v.Param].Size()-v.Type.Size()
			if isInRange && !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
	}
	return places
}

// isPassedScalar reports whether v is a bool argument, or is loaded from an aggregate that is passed by value.
func isPassedScalar(params []ir.Param, v *ir.Value) bool {
	return v.Op == ir.Arg && v.Type == ir.Bool || v.Op == ir.Load && params[v.Param].Role == ir.Scalar
}

// maxChosenElements bounds an array whose elements are known although a variable chooses among them. Each lengthens the keys of every launch.
const maxChosenElements = 32

// offsetsOf returns those at which a passed scalar may be. For p.strides[axis] it takes them
// from the check of axis. It may miss some, and the scalar is unknown in a launch that could read one of those.
func offsetsOf(k *ir.Kernel, v *ir.Value) (offsets []int) {
	if v.Op == ir.Arg {
		return []int{0}
	}
	if v.Args[0].Op == ir.Const {
		return []int{int(v.Args[0].Imm)}
	}
	index, first := v.Args[0].SplitOffset()
	stride := uint64(1)
	if index.Op == ir.Mul && index.Args[1].Op == ir.Const {
		index, stride = index.Args[0], index.Args[1].Imm
	}
	for check := range k.Instrs() {
		if check.Op != ir.CheckIndex || check.Args[0] != index {
			continue
		}
		if length := check.Args[1]; length.Op == ir.Const && length.Imm <= maxChosenElements {
			for i := range length.Imm {
				offsets = append(offsets, int(first+i*stride))
			}
			break
		}
	}
	return offsets
}

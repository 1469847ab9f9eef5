package optimise

// This file adds up the size of a kernel that is made of others, to keep it within limits.

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// A kernelSize is how much a kernel has of each thing that it can have too much of.
type kernelSize struct {
	params     int // that are passed
	words      int // of 8 bytes, in the argument that a launch passes, apart from valueBytes; an estimate from above
	weight     int // about the number of instructions
	valueBytes int // of the structs and arrays that are passed by value
	localBytes int // of local arrays
	tableBytes int // of tables, counting one again for each part that reads it
	fields     int // the numbers in all its reductions
}

// addCode counts a launch without its parameters, which it may share with others.
func (s *kernelSize) addCode(l *plan.Launch) {
	s.weight += l.Code.Weight
	s.words++
	s.localBytes += l.Code.IR.BytesOf(ir.Local)
	s.tableBytes += l.Code.IR.BytesOf(ir.Table)
	s.words += len(l.Code.IR.Params) - len(l.Args) // each that is a table has an address
}

func (s *kernelSize) addParam(p *ir.Param) {
	s.params++
	s.words += 1 + 2*p.Rank // an address or a value, and an extent and a stride for each dimension
	switch p.Role {
	case ir.Scalar:
		s.valueBytes += p.PaddedBytes()
	case ir.Reduction:
		s.fields += max(1, len(p.Fields))
	}
}

// sizeOfStages returns the size of a folded or persistent kernel. Each stage has its own range and parameters.
func sizeOfStages(stages []plan.Stage) kernelSize {
	const wordsPerRange = 4*ir.MaxRank + 2
	var size kernelSize
	for _, stage := range stages {
		size.addCode(stage.Launch)
		size.words += wordsPerRange + len(stage.Parts)
		if stage.Prefix != nil {
			size.addParam(&ir.Param{Role: ir.Array}) // the count; its other words are fewer than those for tiles that it saves
		}
		for i := range stage.Args {
			size.addParam(&stage.Code.IR.Params[i])
		}
	}
	return size
}

// canLaunch reports whether a kernel of this size would cost a device little more to launch than its parts do.
func (s kernelSize) canLaunch(t *target.Target) bool {
	return s.words <= t.Optimiser.MaxArgumentWords && s.valueBytes <= ir.MaxValueBytes && s.localBytes <= t.Optimiser.MaxLocalBytes
}

// fitsFused reports whether a fused kernel may have this size. It must keep to the limits on any kernel of a user's.
func (s kernelSize) fitsFused(t *target.Target) bool {
	isValid := s.params <= ir.MaxParams && s.tableBytes <= ir.MaxTableBytes && s.fields <= t.Fusion.MaxFields
	return isValid && s.weight <= t.Fusion.MaxWeight && s.canLaunch(t)
}

// fitsPersistent reports whether the kernel of a persistent loop may have this size.
func (s kernelSize) fitsPersistent(t *target.Target) bool {
	return s.weight <= t.Persistence.MaxWeight && s.fields <= t.Persistence.MaxFields && s.canLaunch(t)
}

// fitsNest reports whether the stages of a nest that have code of their own may have this size.
// Their words need not fit in the argument, since they are read from a table if they are many.
func (s kernelSize) fitsNest(t *target.Target) bool {
	s.words = 0
	return s.weight <= t.Nests.MaxWeight && s.fields <= t.Persistence.MaxFields && s.canLaunch(t)
}

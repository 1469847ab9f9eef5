package passes

import "github.com/braid-gpu/braid/internal/compile/ir"

// Straightening returns the passes for a scheduled kernel that holds many copies of the same work side by side.
func Straightening(maxSpeculated int) Pipeline {
	return Pipeline{
		// The copies have much in common, and the assembler's time grows with the text.
		{"simplify", Simplify},
		// Without their branches the copies can overlap, so that a thread does not wait for each result in turn.
		{"flatten", func(k *ir.Kernel) *ir.Kernel { return flatten(k, maxSpeculated) }},
	}
}

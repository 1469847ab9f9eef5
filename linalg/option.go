package linalg

// An Option changes what [MatMul] or [MatVec] computes. The zero Option changes nothing.
type Option struct {
	transposeA, transposeB, accumulate bool
}

// TransposeA makes a product use the transpose of a, or of each of its matrices.
func TransposeA() Option { return Option{transposeA: true} }

// TransposeB makes [MatMul] use the transpose of b, or of each of its matrices.
func TransposeB() Option { return Option{transposeB: true} }

// Accumulate adds a product to what its destination holds, in place of overwriting that.
func Accumulate() Option { return Option{accumulate: true} }

// merge returns the option that does all that some others do.
func merge(opts []Option) (all Option) {
	for _, opt := range opts {
		all.transposeA = all.transposeA || opt.transposeA
		all.transposeB = all.transposeB || opt.transposeB
		all.accumulate = all.accumulate || opt.accumulate
	}
	return all
}

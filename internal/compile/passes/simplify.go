package passes

// The frontend and the other passes write whatever is easiest, and leave behind constant
// expressions, repeated work, branches that cannot be taken and values that nothing uses.
// Simplify removes them:
//
//	before                      after
//	array "x" i64 1             array "x" i64 1
//	b0:                         b0:
//	  v0 = index i64 0            v0 = index i64 0
//	  v1 = const i64 1            v1 = const i64 1
//	  v2 = add i64 v0 v1          v2 = add i64 v0 v1
//	  v3 = sub i64 v2 v1          store p0 v0 v2
//	  v4 = lt bool v1 v1          return
//	  branch b1 b2 v4
//	b1:
//	  panic "never"
//	b2:
//	  v5 = add i64 v1 v0
//	  store p0 v3 v5
//	  return
//
// It alternates the steps of prune.go and tables.go with folding (fold.go), since each makes work for the other.
//
// It is legal on any kernel, scheduled or not. Results stay the same to the bit. An instruction
// that has an effect keeps its place, except a check that passes or repeats an earlier one.

import "github.com/braid-gpu/braid/internal/compile/ir"

// Simplify returns k with its constants folded, its repeated instructions shared, and what it does not need removed.
func Simplify(k *ir.Kernel) *ir.Kernel {
	k = k.Clone()
	simplifyInPlace(k)
	return k
}

// simplifyInPlace is Simplify for a kernel that the caller has just made, and has not shared.
func simplifyInPlace(k *ir.Kernel) {
	removeNeedlessTables(k) // first, so that folding can share the loads of equal tables
	whileShrinking(k, func() {
		removeTrivialParams(k)
		fold(k)
		joinBlocks(k)
		removeUnused(k)
		removeNeedlessTables(k)
	})
}

// whileShrinking repeats some steps on k until they leave it with no fewer values than it had.
func whileShrinking(k *ir.Kernel, steps func()) {
	k.Order()
	for {
		before := k.Values
		steps()
		if k.Values >= before {
			return
		}
	}
}

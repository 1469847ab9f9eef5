package randprog

// This file makes the statements that reduce by key.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func sumByKey(i kernel.Index, sums *kernel.Sums[int64], src []int64) {
	sums.Add(int(uint64(src[i])%uint64(sums.Len())), src[i])
}

// byKey overwrites a vector with the sums of another, which may be the same.
func (g *generator) byKey() statement {
	dst, src := g.aligned(1)
	return statement{
		call("sumByKey", dst, src),
		func(w *world) braid.Op { return sumByKeyOp(w.of(src).Range(), w.of(dst), w.of(src)) },
		func(r *Result) {
			sums := kernel.NewSums[int64](dst.len())
			over(src, 0, func(i int) { sumByKey(i, sums, r.slice(src)) })
			over(dst, 0, func(key int) { r.slice(dst)[key] = sums.Value(key) })
		},
	}.writing(dst)
}

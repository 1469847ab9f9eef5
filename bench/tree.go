package main

// This file sums an array in two ways: with a tree in each block, as CUDA's textbooks do, and with a kernel.Sum.

import (
	"fmt"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

const treeThreads = 256

//braid:kernel
func sumByTree(t kernel.Thread, total *float64, x []float64, partial *kernel.Shared[[treeThreads]float64]) {
	rank := t.Rank()
	if i := t.Global().X; i < len(x) {
		partial.Data[rank] = x[i]
	}
	t.Barrier()
	for half := t.BlockSize().X / 2; half > 0; half /= 2 {
		if rank < half {
			partial.Data[rank] += partial.Data[rank+half]
		}
		t.Barrier()
	}
	if rank == 0 {
		kernel.AtomicAdd(total, partial.Data[0])
	}
}

//braid:kernel
func sumByReduction(i kernel.Index, total *kernel.Sum[float64], x []float64) { total.Add(x[i]) }

func tree(s *session) error {
	for _, n := range []int{s.scaled(1<<28, 1<<24), s.scaled(1<<24, 1<<18)} {
		if err := s.timeSums(n); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) timeSums(n int) error {
	const period = 1001
	x, total := braid.MakeOn[float64](s.Stream, n), braid.MakeOn[float64](s.Stream)
	want := 0
	for i := range n {
		want += i % period
	}
	fill := sawtoothOp(x.Range(), x, period)
	check := func() error { return expect(s, total, func(int) float64 { return float64(want) }) }

	reduced, err := s.repeated(sumByReductionOp(x.Range(), total, x), fill, check)
	if err != nil {
		return err
	}
	byTree, err := s.repeated(braid.Seq(braid.Fill(total, 0), sumByTreeOp(braid.Cover(n).Threads(treeThreads), total, x)), fill, check)
	if err != nil {
		return err
	}
	fmt.Printf("tree n=%d %s-sum ms=%.4f\n", n, s.form, reduced/1e3)
	fmt.Printf("tree n=%d %s-barriers ratio=%.2f ms=%.4f\n", n, s.form, byTree/reduced, byTree/1e3)
	return nil
}

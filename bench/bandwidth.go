package main

import (
	"fmt"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func triad(i kernel.Index, a, b, c []float64, s float64) { a[i] = b[i] + s*c[i] }

//braid:kernel
func dot(i kernel.Index, x, y []float64, total *kernel.Sum[float64]) { total.Add(x[i] * y[i]) }

// sawtooth gives small integers, whose sums are exact in any order.
//
//braid:kernel
func sawtooth(i kernel.Index, x []float64, period int) { x[i] = float64(i % period) }

//braid:kernel
func checkTriad(i kernel.Index, a []float64, s float64, right *kernel.All) {
	right.Add(a[i] == float64(i%1001)+s*float64(i%13))
}

func bandwidth(s *session) error {
	n := s.scaled(1<<28, 1<<24)
	a, b, c := braid.MakeOn[float64](s.Stream, n), braid.MakeOn[float64](s.Stream, n), braid.MakeOn[float64](s.Stream, n)
	total, right, all := braid.MakeOn[float64](s.Stream), braid.MakeOn[bool](s.Stream), a.Range()
	if err := s.run(sawtoothOp(all, b, 1001), sawtoothOp(all, c, 13)); err != nil {
		return err
	}
	want := 0
	for i := range n {
		want += i % 1001 * (i % 13)
	}
	for _, form := range []struct {
		name  string
		bytes int
		op    braid.Op
		check func() error
	}{
		{"copy", 16 * n, braid.Copy(a, b), s.holds(checkTriadOp(all, a, 0, right), right)},
		{"triad", 24 * n, triadOp(all, a, b, c, 0.5), s.holds(checkTriadOp(all, a, 0.5, right), right)},
		{"dot", 16 * n, dotOp(all, b, c, total), func() error { return expect(s, total, func(int) float64 { return float64(want) }) }},
	} {
		us, err := s.repeated(form.op, braid.Seq(braid.Fill(a, -1), braid.Fill(total, -1)), form.check)
		if err != nil {
			return err
		}
		fmt.Printf("%s %s GB/s=%.0f\n", form.name, s.form, float64(form.bytes)/us/1e3)
	}
	return nil
}

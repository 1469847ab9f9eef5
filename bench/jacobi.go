package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"time"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func start(i, j kernel.Index, a kernel.Mat[float64]) {
	if i == j {
		a.Set(i, j, 1)
	} else {
		a.Set(i, j, -1)
	}
}

//braid:kernel
func relax(i, j kernel.Index, a, next kernel.Mat[float64], tol float64, moving *kernel.Any) {
	v := 0.25 * (a.At(i-1, j) + a.At(i+1, j) + a.At(i, j-1) + a.At(i, j+1))
	next.Set(i, j, v)
	moving.Add(math.Abs(a.At(i, j)-v) >= tol)
}

//braid:kernel
func commit(i, j kernel.Index, a, next kernel.Mat[float64]) { a.Set(i, j, next.At(i, j)) }

//braid:kernel
func count(n *int) { *n++ }

// sweeps is how many every square grid here takes.
const sweeps = 256

var crcs = map[int]uint32{4096: 0xd9260d2f, 1024: 0x8ee96bd3, 256: 0xb8193828}

func relaxation(s *session, n int) loop {
	a, next := braid.MakeOn[float64](s.Stream, n, n), braid.MakeOn[float64](s.Stream, n, n)
	moving, counted := braid.MakeOn[bool](s.Stream), braid.MakeOn[int](s.Stream)
	inner := a.Range().Inner(1)
	checkCRC := braid.Read(a, func(_ context.Context, grid []float64) error {
		bytes, err := binary.Append(nil, binary.LittleEndian, grid)
		if crc := crc32.ChecksumIEEE(bytes); err == nil && crc != crcs[n] {
			err = fmt.Errorf("n=%d has crc32=%08x, want %08x", n, crc, crcs[n])
		}
		return err
	})
	return loop{
		op:    braid.DoWhile(moving, relaxOp(inner, a, next, 0.1, moving), commitOp(inner, a, next), countOp(counted)),
		reset: braid.Seq(startOp(a.Range(), a), braid.Fill(counted, 0)),
		check: func() error { return errors.Join(expect(s, counted, func(int) int { return sweeps }), s.run(checkCRC)) },
	}
}

func jacobi(s *session) error {
	for _, n := range []int{4096, 1024, 256} {
		us, err := s.launched(relaxation(s, n))
		if err != nil {
			return err
		}
		fmt.Printf("jacobi n=%d %s sweeps=%d us/sweep=%.2f\n", n, s.form, sweeps, us/sweeps)
	}
	return nil
}

// cold times a new device's first solve, with its allocation and compilation, less a second solve.
func cold(s *session) error {
	n, began := s.scaled(4096, 256), time.Now()
	l := relaxation(s, n)
	e, err := s.compile(l.reset, l.op)
	if err != nil {
		return err
	}
	e.Launch(s.Stream)
	err = s.run()
	first := time.Since(began)
	err = errors.Join(err, l.check())
	if err != nil {
		return err
	}
	us, err := s.median(trial{run: s.launch(e), check: l.check})
	if err == nil {
		fmt.Printf("cold n=%d %s ms=%.1f\n", n, s.form, first.Seconds()*1e3-us/1e3)
	}
	return err
}

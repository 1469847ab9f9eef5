package main

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"log"
	"math"
)

func jacobi(rows, cols int, tol float64) {
	a, next := make([]float64, rows*cols), make([]float64, rows*cols)
	for at := range a {
		a[at] = -1
		if at/cols == at%cols {
			a[at] = 1
		}
	}
	copy(next, a)
	sweeps := 0
	for converged := false; !converged; sweeps++ {
		converged = true
		for i := 1; i < rows-1; i++ {
			for at := i*cols + 1; at < (i+1)*cols-1; at++ {
				next[at] = 0.25 * (a[at-cols] + a[at+cols] + a[at-1] + a[at+1])
				converged = converged && math.Abs(a[at]-next[at]) < tol
			}
		}
		a, next = next, a
	}
	sum := crc32.NewIEEE()
	if err := binary.Write(sum, binary.LittleEndian, a); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("sweeps=%d crc32=%08x\n", sweeps, sum.Sum32())
}

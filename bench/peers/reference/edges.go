package main

import "math"

func edges(n int) {
	gaussian := [3]float32{0.25, 0.5, 0.25}
	blurred, strength := make([]float32, n*n), make([]float32, n*n)
	for y := 1; y < n-1; y++ {
		for at := y*n + 1; at < (y+1)*n-1; at++ {
			for row, down := range gaussian {
				for col, across := range gaussian {
					blurred[at] += down * across * float32(uniform(at+(row-1)*n+col-1))
				}
			}
		}
	}
	// line weighs three pixels that are a stride apart.
	line := func(middle, stride int) float32 {
		return blurred[middle-stride] + 2*blurred[middle] + blurred[middle+stride]
	}
	for y := 2; y < n-2; y++ {
		for at := y*n + 2; at < (y+1)*n-2; at++ {
			gx := line(at+1, n) - line(at-1, n)
			gy := line(at+n, 1) - line(at-n, 1)
			strength[at] = float32(math.Sqrt(float64(gx*gx + gy*gy)))
		}
	}
	var sum checksum
	sum.add32(strength)
	sum.print()
}

// Command reference prints the answers in docs/performance.md from plain sequential Go.
// It shares no code with the workloads that it checks. Run it where Go does not
// fuse multiplication and addition, as on amd64 with GOAMD64=v1.
//
//	go run ./bench/peers/reference jacobi ROWS COLS TOL
//	go run ./bench/peers/reference lattice|fdtd|implicit N STEPS
//	go run ./bench/peers/reference edges N
package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"strings"
)

const usage = "usage: reference jacobi ROWS COLS TOL, reference lattice|fdtd|implicit N STEPS, or reference edges N; a size is at least 2"

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal(usage)
	}
	var n, steps int
	switch os.Args[1] {
	case "jacobi":
		var cols int
		var tol float64
		scan(&n, &cols, &tol)
		if cols < 2 || !(tol > 0) {
			log.Fatal(usage)
		}
		jacobi(n, cols, tol)
	case "lattice":
		scan(&n, &steps)
		lattice(n, steps)
	case "fdtd":
		scan(&n, &steps)
		fdtd(n, steps)
	case "implicit":
		scan(&n, &steps)
		implicit(n, steps)
	case "edges":
		scan(&n)
		edges(n)
	default:
		log.Fatal(usage)
	}
}

// scan reads the arguments that follow the workload's name, of which the first is a size.
func scan(size *int, others ...any) {
	numbers := os.Args[2:]
	_, err := fmt.Sscan(strings.Join(numbers, " "), append([]any{size}, others...)...)
	if err != nil || len(numbers) != 1+len(others) || *size < 2 {
		log.Fatal(usage)
	}
}

// uniform returns a number from 0 up to 1 that looks random.
func uniform(at int) float64 {
	mixed := uint32(at) * 0x9e3779b1
	mixed = (mixed ^ mixed>>15) * 0x85ebca6b
	return float64(mixed>>16) / (1 << 16)
}

// A checksum is a sum over 32-bit words, each mixed with its position.
type checksum struct{ sum, words uint64 }

func (c *checksum) addWord(word uint32) {
	mixed := (c.words<<32 | uint64(word)) * 0x9e3779b97f4a7c15
	c.sum += mixed ^ mixed>>32
	c.words++
}

func (c *checksum) add32(values []float32) {
	for _, v := range values {
		c.addWord(math.Float32bits(v))
	}
}

func (c *checksum) add64(values []float64) {
	for _, v := range values {
		c.addWord(uint32(math.Float64bits(v)))
		c.addWord(uint32(math.Float64bits(v) >> 32))
	}
}

func (c *checksum) print() { fmt.Printf("checksum=%016x\n", c.sum) }

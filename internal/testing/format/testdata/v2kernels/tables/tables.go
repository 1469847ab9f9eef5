// Package tables has variables that another package's kernels read.
package tables

// Primes is exported, so a program compares it with what was compiled.
var Primes = [4]int32{2, 3, 5, 7}

var squares = func() (s [8]int32) {
	for i := range s {
		s[i] = int32(i * i)
	}
	return s
}()

// Square looks in a table that is not exported.
func Square(i int) int32 { return squares[i] }

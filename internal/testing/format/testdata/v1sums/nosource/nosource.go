// Package nosource is like package v1sums, without the check for stale files.
package nosource

import "github.com/braid-gpu/braid/kernel"

//braid:nosource

// Edited had two sums when the package was generated. With one, it has the size that it had then.
type Edited struct {
	Sums [1]kernel.Sum[float32]
}

//braid:kernel
func Double(s *[1]kernel.Sum[float32]) { s[0].Add(s[0].Value()) }

//braid:kernel
func Increment(e *Edited) { e.Sums[0].Add(1) }

package ir

import "fmt"

// Limits on a kernel.
const (
	MaxRank        = 4        // indices of a kernel, and dimensions of an array
	MaxThreads     = 1024     // threads in a block
	MaxParams      = 1024     // parameters that are passed
	MaxValueBytes  = 64 << 10 // bytes of all the structs and arrays passed by value
	MaxSharedBytes = 44 << 10 // bytes of shared memory, which leaves room for combining reductions
	MaxLocalBytes  = 64 << 10 // bytes of local memory
	MaxTableBytes  = 16 << 20 // bytes of all the tables
	MaxFields      = 256      // fields of all the reductions
)

// A LimitError says that a kernel is too large in some way.
type LimitError struct {
	What        string
	Found, Most int
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("the kernel has %d %s, and the limit is %d", e.Found, e.What, e.Most)
}

// PaddedBytes returns how much an aggregate counts towards a limit. Each is aligned for the widest access.
func (p Param) PaddedBytes() int { return RoundUp(p.Bytes, VectorBytes) }

// BytesOf returns how much all the aggregates with some role count towards a limit.
func (k *Kernel) BytesOf(role Role) (bytes int) {
	for _, p := range k.Params {
		if p.Role == role {
			bytes += p.PaddedBytes()
		}
	}
	return bytes
}

// verifyLimits returns a *LimitError for the first limit that the kernel exceeds.
func (k *Kernel) verifyLimits() error {
	if k.Scheduled { // its sources have been checked, and it may hold several
		return nil
	}
	fields := 0
	for _, p := range k.Params {
		if p.Role == Reduction {
			fields += len(p.Parts())
		}
	}
	for _, limit := range []LimitError{
		{"indices", k.Rank, MaxRank},
		{"parameters, counting each array of a struct", len(k.Passed()), MaxParams},
		{"bytes of structs and arrays passed by value", k.BytesOf(Scalar), MaxValueBytes},
		{"bytes of shared memory", k.BytesOf(Shared), MaxSharedBytes},
		{"bytes of local arrays", k.BytesOf(Local), MaxLocalBytes},
		{"bytes of constant tables", k.BytesOf(Table), MaxTableBytes},
		{"numbers in its reductions", fields, MaxFields},
	} {
		if limit.Found > limit.Most {
			return &limit
		}
	}
	return nil
}

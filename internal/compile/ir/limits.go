package ir

import "fmt"

// Limits on a kernel.
const (
	MaxRank        = 4        // indices of a kernel, and dimensions of an array
	MaxThreads     = 1024     // threads in a block
	MaxParams      = 60       // parameters that are passed
	MaxValueBytes  = 1024     // bytes of all the structs and arrays passed by value
	MaxSharedBytes = 44 << 10 // bytes of shared memory, which leaves room for combining reductions
	MaxLocalBytes  = 16 << 10 // bytes of local memory
	MaxFields      = 16       // fields of all the reductions
)

// A LimitError says that a kernel is too large in some way.
type LimitError struct {
	What        string
	Found, Most int
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("the kernel has %d %s, and the limit is %d", e.Found, e.What, e.Most)
}

// verifyLimits returns a *LimitError for the first limit that the kernel exceeds.
func (k *Kernel) verifyLimits() error {
	if k.Scheduled { // its sources have been checked, and it may hold several
		return nil
	}
	var bytes [numRoles]int
	fields := 0
	for _, p := range k.Params {
		vectors := (p.Bytes + VectorBytes - 1) / VectorBytes // each aggregate is aligned for the widest access
		bytes[p.Role] += vectors * VectorBytes
		if p.Role == Reduction {
			fields += len(p.Parts())
		}
	}
	for _, limit := range []LimitError{
		{"indices", k.Rank, MaxRank},
		{"parameters, counting each array of a struct", len(k.Passed()), MaxParams},
		{"bytes of structs and arrays passed by value", bytes[Scalar], MaxValueBytes},
		{"bytes of shared memory", bytes[Shared], MaxSharedBytes},
		{"bytes of local arrays", bytes[Local], MaxLocalBytes},
		{"numbers in its reductions", fields, MaxFields},
	} {
		if limit.Found > limit.Most {
			return &limit
		}
	}
	return nil
}

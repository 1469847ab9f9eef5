package errs

import (
	"fmt"
	"path"
)

// CountFault returns the fault of a kernel that was to run over a prefix, made
// at a site, whose count turned out to be negative or above its limit.
func CountFault(kernel string, prefix Site, count string, limit uint64) *Fault {
	file, line := prefix.position()
	reason := fmt.Sprintf("the count of its Prefix is %s, and must be from 0 to %d", count, limit)
	return &Fault{Kernel: kernel, File: path.Base(file), Line: line, Reason: reason}
}

// Package v1sums stands for a user's package that was generated in format version 1,
// where a kernel.Sum[T] has the size of a T, and whose arguments hold such sums.
// Nothing here may change, and braid gen must never be run on it.
package v1sums

import _ "embed"

// Generated is the text of the generated file.
//
//go:embed braid_gen.go
var Generated string

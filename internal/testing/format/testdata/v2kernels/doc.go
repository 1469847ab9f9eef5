// Package v2kernels stands for a user's package that was generated in format version 2, with
// everything that this adds to kernels. Nothing here may change, and braid gen must never be run on it.
package v2kernels

import _ "embed"

// Generated is the text of braid_gen.go.
//
//go:embed braid_gen.go
var Generated string

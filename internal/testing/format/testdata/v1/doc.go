// Package v1 stands for a user's package that was generated in format version 1.
// Nothing here may change, and braid gen must never be run on it.
package v1

import _ "embed"

// Generated is the text of the generated file.
//
//go:embed braid_gen.go
var Generated string

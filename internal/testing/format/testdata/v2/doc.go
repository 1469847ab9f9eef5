// Package v2 stands for a user's package that was generated in format version 2.
// Nothing here may change, and braid gen must never be run on it.
//
// Comments were added to kernel.go afterwards, so its lines have moved.
package v2

import _ "embed"

// Generated is the text of braid_gen.go.
//
//go:embed braid_gen.go
var Generated string

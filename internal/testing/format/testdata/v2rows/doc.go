// Package v2rows has row loops of each kind, and their vector forms, in format 2. Never regenerate it.
package v2rows

import _ "embed" // for the texts below

// Generated is the text of the first generated file.
//
//go:embed braid_gen.go
var Generated string

// GeneratedVectors is that of the second.
//
//go:embed braid_gen_simd.go
var GeneratedVectors string

// Package evaluation tests that a kernel reads and writes its variables when Go's compiler would.
package evaluation

//go:generate go tool braid gen

// Package waiting tests what a wait promises when work is shared, cancelled, dropped or abandoned.
package waiting

//go:generate go tool braid gen

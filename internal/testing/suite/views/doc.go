// Package views tests arrays that are seen in other shapes and as other types, and slices that move whole.
package views

//go:generate go tool braid gen

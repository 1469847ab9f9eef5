// Package shape can be imported only by package guarded.
package shape

type Point struct{ X, Y int }

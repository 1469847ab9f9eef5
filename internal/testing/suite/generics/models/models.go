// Package models has types for package library, of which it knows nothing.
package models

// Scale has the name of a type in the tests.
type Scale struct{ By int }

// Of multiplies.
func (s Scale) Of(x int) int { return s.By * x }

// Then is one function after another.
type Then[A, B interface{ Of(x int) int }] struct {
	First  A
	Second B
}

// Of applies both.
func (t Then[A, B]) Of(x int) int { return t.Second.Of(t.First.Of(x)) }

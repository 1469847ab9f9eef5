// Package graphs holds the tests of what temporaries mean from one submission to
// the next, of races between nodes, and of how the work on a graph grows with its size.
package graphs

//go:generate go tool braid gen

// Package flow runs ops in the order that their data requires, and keeps Go
// slices coherent with the device. Nobody lists what an op reads or writes:
// the compiler knows.
//
// Write the ops in order and give them to [Flow.Do]. Two may overlap unless one
// writes an element that the other uses, so readers run side by side, and so do
// writers of disjoint parts of one array, whether views or ranges keep them apart.
// [Flow.Finish] waits for them all and returns the first error.
package flow

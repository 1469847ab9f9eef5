package ir

// Facts is what the host knows about a launch.
type Facts struct {
	// Lo and Hi are the range of indices, which is half-open and not empty.
	// For a threaded kernel it is the range of its blocks, in z, y and x.
	Lo, Hi [MaxRank]int
	// Threads is the size of a threaded kernel's blocks, in x, y and z.
	Threads [Axes]int
	// Args describes each argument. It may be nil for a kernel that has no arrays, and its scalars can then be anything.
	Args []ArgFacts
	// Scalars has some of the bool arguments, and of the integers and bools within
	// aggregates that are passed by value. Those that it lacks can be anything.
	Scalars []ScalarFacts
	// PassesOvertake is set if a pass of a loop may run although an earlier one faults or never ends, as in a team.
	PassesOvertake bool
}

// ArgFacts describes one argument.
type ArgFacts struct {
	Bits    uint64       // the value of a scalar, in canonical form; an analysis reads only that of an integer
	Extents [MaxRank]int // the extents of an array
	IsOpen  bool         // an integer can be anything, whatever Bits says
}

// A ScalarPlace says where a scalar is among the arguments that are passed by value.
type ScalarPlace struct {
	Param  int
	Offset int // in bytes, within an aggregate; 0 otherwise
	Type   Type
}

// ScalarFacts describes the scalar at one place.
type ScalarFacts struct {
	ScalarPlace
	Bits uint64 // in canonical form
}

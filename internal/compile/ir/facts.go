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
}

// ArgFacts describes one argument.
type ArgFacts struct {
	Bits    uint64       // the value of a scalar, in canonical form
	Extents [MaxRank]int // the extents of an array
}

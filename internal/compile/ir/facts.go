package ir

// Facts is what the host knows about a launch.
type Facts struct {
	Lo, Hi  [MaxRank]int // the range, half-open and not empty
	Threads [MaxRank]int // the size of a block, whose range is that of the blocks in z, y and x
	Args    []ArgFacts   // by parameter; none if they could be anything
}

// ArgFacts describes one argument.
type ArgFacts struct {
	Bits    uint64 // of a scalar, in canonical form
	Extents [MaxRank]int
}

// A Subject is a dimension of an array parameter, by the name that it has in the user's function.
type Subject struct {
	Argument  string // empty if it is not known, or is a local or shared array
	Dimension int
}

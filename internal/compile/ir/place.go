package ir

// A place is a number that says where a thread is in its launch, or how large that is. There is one
// for each of these quantities and each axis. The constants name those along x, and PlaceAlong gives the others.
// Generated files hold places as the Imm of a Place, so the numbers cannot change.
const (
	PlaceThread    = 0 // the thread's position in its block
	PlaceBlock     = 3 // the block's position in the grid
	PlaceBlockSize = 6 // the number of threads in a block
	PlaceGridSize  = 9 // the number of blocks in the grid

	numPlaces = 12
)

// The axes of a block and of a grid.
const (
	AxisX = iota
	AxisY
	AxisZ

	Axes // how many there are
)

// PlaceAlong returns the place of a quantity, such as PlaceThread, along an axis.
func PlaceAlong(quantity uint64, axis int) uint64 { return quantity + uint64(axis) }

// SplitPlace is the inverse of PlaceAlong.
func SplitPlace(place uint64) (quantity uint64, axis int) {
	return place - place%Axes, int(place % Axes)
}

var placeNames = [...]string{
	PlaceThread: "thread.x", "thread.y", "thread.z",
	PlaceBlock: "block.x", "block.y", "block.z",
	PlaceBlockSize: "threads.x", "threads.y", "threads.z",
	PlaceGridSize: "blocks.x", "blocks.y", "blocks.z",
	PlaceLane: "lane",
}

// PlaceName returns the word for a place in the text of a scheduled kernel or of regions.
func PlaceName(place uint64) string { return placeNames[place] }

package ir

// A place is a number that says where a thread is in its launch, or how large that is. There is one
// for each of these quantities and each axis. The constants name those in x. Add 1 for y and 2 for z.
// Generated files hold places as the Imm of a Place, so the numbers cannot change.
const (
	PlaceThread    = 0 // the thread's position in its block
	PlaceBlock     = 3 // the block's position in the grid
	PlaceBlockSize = 6 // the number of threads in a block
	PlaceGridSize  = 9 // the number of blocks in the grid

	numPlaces = 12
	numAxes   = 3
)

// SplitPlace returns the quantity of a place, which is one of the constants, and its axis: 0 for x, 1 for y and 2 for z.
func SplitPlace(place uint64) (quantity uint64, axis int) {
	return place - place%numAxes, int(place % numAxes)
}

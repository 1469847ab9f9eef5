package simt

// This file carries out the votes and shuffles of a warp.

// A warp is up to WarpSize threads. The index of each is its lane.
type warp []Thread

// A laneSet has a bit for each lane.
type laneSet uint32

func (s laneSet) has(lane int) bool { return lane >= 0 && s>>lane&1 != 0 }

// lanesByState says which lanes of a warp are in each state.
type lanesByState [stateCount]laneSet

// exchanging returns the lanes that wait for the result of a vote or a shuffle.
func (l *lanesByState) exchanging() laneSet { return l[atBallot] | l[atShuffle32] | l[atShuffle64] }

// resume gives a turn to each lane that is in a state, and returns where all the lanes are then.
func (w warp) resume(chosen state) (lanes lanesByState) {
	for lane := range w {
		t := &w[lane]
		if t.state == chosen {
			t.resume()
		}
		lanes[t.state] |= 1 << lane
	}
	return lanes
}

// exchange answers each lane that is at a vote or shuffle. Only lanes in the same
// state take part in one: a lane that asks for the value of any other gets its own.
func (w warp) exchange(lanes *lanesByState) {
	var votes uint64
	for lane := range w {
		if w[lane].state == atBallot {
			votes |= w[lane].offered << lane
		}
	}
	exchanging := lanes.exchanging()
	for lane := range w {
		if !exchanging.has(lane) {
			continue
		}
		t := &w[lane]
		switch {
		case t.state == atBallot:
			t.received = votes
		case lanes[t.state].has(t.sourceLane):
			t.received = w[t.sourceLane].offered
		default:
			t.received = t.offered
		}
		t.state = answered
	}
}

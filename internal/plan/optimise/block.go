package optimise

// blockInTime is the pass that has a loop run several sweeps for each pass over memory.
func (o *optimiser) blockInTime(*loopDraft) {}

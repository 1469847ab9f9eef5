package target

// Nests bounds the nests of loops and branches that become one kernel.
type Nests struct{}

// setNests fills in the rows of a GPU's table for persistent nests.
func (t *Thresholds) setNests(Properties) {}

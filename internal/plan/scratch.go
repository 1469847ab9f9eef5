package plan

// This file keeps the captured calls of Do off each other's scratch. An op of the library owns its scratch,
// so two calls that are given the same op would share that, even on forked streams that run side by side.

// A scratchUse is a buffer of scratch, and the number of a Do that uses it.
type scratchUse struct {
	buffer *Buffer
	do     int
}

// separateScratch is the part of [SeparateTemps] for scratch. The first Do to use a buffer keeps it, and each
// later one gets a twin, since no values pass between them. The nodes that were added by hand count as one Do.
func separateScratch(g *Graph, dos []int) (replaced map[int]Task) {
	replaced = map[int]Task{}
	isTaken := map[*Buffer]bool{}
	given := map[scratchUse]*Buffer{}
	for node, n := range g.Nodes {
		twins := map[*Buffer]*Buffer{}
		for _, b := range Temps(n.Task) {
			if !b.IsScratch {
				continue
			}
			use := scratchUse{b, dos[node]}
			switch {
			case !isTaken[b]:
				isTaken[b] = true
				given[use] = b
			case given[use] == nil:
				given[use] = b.Twin()
			}
			if given[use] != b {
				twins[b] = given[use]
			}
		}
		if len(twins) > 0 {
			replaced[node] = withBuffers(n.Task, twins)
		}
	}
	return replaced
}

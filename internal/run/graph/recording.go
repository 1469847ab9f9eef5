package graph

// This file keeps a recorded flow in order when its ops change.
//
// Its edges fit the elements that its ops used as they were recorded. Here there is none:
//
//	f.Do(addOp(left, x, 1))
//	f.Do(addOp(right, x, 2))
//
// If Set gives the first node the range of all of x, there must be one. And another recording
// of the same code, with other ranges, may have other edges, though Update must take it.

import "github.com/braid-gpu/braid/internal/plan"

// A recording says which nodes of a graph came from a recorded flow. The zero recording is of any other graph.
type recording struct {
	nodes    int  // they are the first so many
	isEdited bool // one of them has been given another op
}

// MarkRecorded says that the graph's nodes so far are a flow's, with the edges that its data requires.
func (g *Graph) MarkRecorded() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.recording.nodes = len(g.nodes)
}

// noteSet notes that a node has been given another op.
func (r *recording) noteSet(n *Node) { r.isEdited = r.isEdited || n.id < r.nodes }

// withEdgesForEdits takes the snapshot's graph, and adds the edges that its recorded nodes need with the ops that they have now.
func (s *snapshot) withEdgesForEdits(g *plan.Graph) *plan.Graph {
	if !s.recording.isEdited {
		return g
	}
	isRecorded := make([]bool, len(g.Nodes))
	for _, position := range s.position[:s.recording.nodes] {
		isRecorded[position] = true
	}
	return g.WithInferredEdges(isRecorded)
}

// isRecordingLike reports whether two snapshots are of recorded flows and nothing else, with as many nodes.
func (s *snapshot) isRecordingLike(other *snapshot) bool {
	count := len(s.ops)
	return s.recording.nodes == count && other.recording.nodes == count && len(other.ops) == count
}

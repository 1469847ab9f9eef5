package graph

import "slices"

// A nodeSet is the dependencies of a node. Adding or removing one takes constant time, however many there are.
type nodeSet struct {
	nodes    []*Node
	unsorted bool
	index    map[*Node]int // in nodes, or absent once removed; made when a long list is first edited
}

const (
	// shortList is the length up to which searching a list is quicker than keeping a map.
	shortList = 32
	// absent is the index of a node that is not in a set.
	absent = -1
)

func newNodeSet(nodes []*Node) nodeSet { return nodeSet{nodes: SortUnique(slices.Clone(nodes))} }

// Compare orders the nodes of one graph as they were added.
func Compare(a, b *Node) int { return a.id - b.id }

// SortUnique sorts the nodes of one graph in place, and drops repeats.
func SortUnique(nodes []*Node) []*Node {
	slices.SortFunc(nodes, Compare)
	return slices.Compact(nodes)
}

func (s *nodeSet) len() int { return len(s.nodes) }

// sorted returns the nodes in the order added to their graph. The list is valid until the set changes.
func (s *nodeSet) sorted() []*Node {
	if s.unsorted {
		*s = nodeSet{nodes: SortUnique(s.nodes)}
	}
	return s.nodes
}

// find returns the index of a node, or absent.
func (s *nodeSet) find(n *Node) int {
	if s.index == nil {
		if len(s.nodes) <= shortList {
			return slices.Index(s.nodes, n)
		}
		s.index = make(map[*Node]int, len(s.nodes))
		for i, member := range s.nodes {
			s.index[member] = i
		}
	}
	if i, known := s.index[n]; known {
		return i
	}
	return absent
}

func (s *nodeSet) add(n *Node) {
	if s.find(n) != absent {
		return
	}
	if s.index != nil {
		s.index[n] = len(s.nodes)
	}
	s.nodes = append(s.nodes, n)
	s.unsorted = true
}

// remove puts the last node in the place of another, and reports whether that was there.
func (s *nodeSet) remove(n *Node) bool {
	i := s.find(n)
	if i == absent {
		return false
	}
	last := len(s.nodes) - 1
	moved := s.nodes[last]
	s.nodes[i] = moved
	s.nodes = s.nodes[:last]
	s.unsorted = true
	if s.index != nil {
		s.index[moved] = i
		s.index[n] = absent
	}
	return true
}

package main

// This file times a breadth-first search of a square grid from its corner. One form launches every
// vertex at every level. The others launch only the frontier, and differ in where they keep it.

import (
	"fmt"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

// unreached is the distance of a vertex that the search has not found.
const unreached = -1

// A network is a graph and the distances found so far. The neighbours of v are to[first[v]:first[v+1]].
type network struct {
	first, to, distance []int32
}

// explore calls found for each neighbour of a vertex that no other has reached before.
func (g network) explore(v, level int32, found func(w int32)) {
	for _, w := range g.to[g.first[v]:g.first[v+1]] {
		if kernel.AtomicCompareAndSwap(&g.distance[w], unreached, level+1) {
			found(w)
		}
	}
}

//braid:kernel
func expandAll(v kernel.Index, g network, level *int32, more *kernel.Any) {
	if kernel.AtomicLoad(&g.distance[v]) == *level {
		g.explore(int32(v), *level, func(int32) { more.Add(true) })
	}
}

//braid:kernel
func nextLevel(level *int32) { *level++ }

//braid:kernel
func expand(i kernel.Index, g network, level *int32, frontier, next []int32, found *int32) {
	g.explore(frontier[i], *level, func(w int32) { next[kernel.AtomicAdd(found, 1)] = w })
}

//braid:kernel
func takeOver(i kernel.Index, frontier, next []int32) { frontier[i] = next[i] }

//braid:kernel
func endLevel(level, size, found *int32, more *bool) {
	*level++
	*size = *found
	*found = 0
	*more = *size > 0
}

//braid:kernel
func expandQueue(i kernel.Index, g network, level *int32, queue []int32, head, tail *int32) {
	g.explore(queue[int(*head)+i], *level, func(w int32) { queue[kernel.AtomicAdd(tail, 1)] = w })
}

//braid:kernel
func endQueueLevel(level, size, head, tail *int32, more *bool) {
	*level++
	*head += *size
	*size = *tail - *head
	*more = *size > 0
}

//braid:kernel
func expandRow(i kernel.Index, g network, level *int32, frontiers kernel.Mat[int32], sizes []int32) {
	this, next := int(*level&1), int(^*level&1)
	g.explore(frontiers.At(this, i), *level, func(w int32) {
		frontiers.Set(next, int(kernel.AtomicAdd(&sizes[next], 1)), w)
	})
}

//braid:kernel
func endRowLevel(level, size *int32, sizes []int32, more *bool) {
	sizes[*level&1] = 0
	*level++
	*size = sizes[*level&1]
	*more = *size > 0
}

// gridEdges returns the edges of a grid in which each vertex has up to four neighbours.
func gridEdges(side int) (first, to []int32) {
	for v := range side * side {
		first = append(first, int32(len(to)))
		for _, step := range [][2]int{{-1, 0}, {0, -1}, {0, 1}, {1, 0}} {
			y, x := v/side+step[0], v%side+step[1]
			if 0 <= y && y < side && 0 <= x && x < side {
				to = append(to, int32(y*side+x))
			}
		}
	}
	return append(first, int32(len(to))), to
}

// searches returns every form of the search, starting with the one that launches every vertex.
func searches(s *session, side int) []loop {
	n := side * side
	first, to := gridEdges(side)
	ints := func(extents ...int) *braid.Array[int32] { return braid.MakeOn[int32](s.Stream, extents...) }
	g := networkArrays{first: ints(len(first)), to: ints(len(to)), distance: ints(n)}
	s.Do(braid.Upload(g.first, first), braid.Upload(g.to, to))

	frontier, next, rows, sizes := ints(n), ints(n), ints(2, n), ints(2)
	level, size, found, head, tail := ints(), ints(), ints(), ints(), ints()
	more := braid.MakeOn[bool](s.Stream)
	reset := braid.Seq(
		braid.Fill(g.distance, unreached), braid.Fill(g.distance.View(braid.Span(0, 1)), 0),
		braid.Fill(frontier, 0), braid.Fill(rows, 0), braid.Fill(sizes, 0),
		braid.Fill(level, 0), braid.Fill(size, 1), braid.Fill(found, 0), braid.Fill(head, 0), braid.Fill(tail, 1),
	)
	check := func() error {
		return expect(s, g.distance, func(v int) int32 { return int32(v/side + v%side) })
	}
	form := func(name string, body ...braid.Op) loop {
		return loop{name: name, size: side, steps: 2*side - 1, op: braid.DoWhile(more, body...), reset: reset, check: check}
	}

	all := braid.Span(0, n)
	active := braid.Prefix(all, size)
	end := endLevelOp(level, size, found, more)
	forth := expandOp(active, g, level, frontier, next, found)
	back := expandOp(active, g, level, next, frontier, found)
	return []loop{
		form("vertices", expandAllOp(all, g, level, more), nextLevelOp(level)),
		form("copy", forth, takeOverOp(braid.Prefix(all, found), frontier, next), end),
		form("halves", forth, end, back, end),
		form("queue", expandQueueOp(active, g, level, frontier, head, tail), endQueueLevelOp(level, size, head, tail, more)),
		form("rows", expandRowOp(active, g, level, rows, sizes), endRowLevelOp(level, size, sizes, more)),
	}
}

// bfs prints the time of a level in each form, and its ratio to that of the first.
func bfs(s *session) error {
	var everyVertex float64
	for i, l := range searches(s, s.scaled(2048, 256)) {
		us, err := s.launched(l)
		if err != nil {
			return fmt.Errorf("%s: %w", l.name, err)
		}
		if i == 0 {
			everyVertex = us
		}
		fmt.Printf("bfs n=%d %s-%s us/level=%.2f ratio=%.2f\n", l.size, s.form, l.name, us/float64(l.steps), us/everyVertex)
	}
	return nil
}

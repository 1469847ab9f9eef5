//go:build linux

package standin

// This file builds, checks and launches graphs.

import (
	"iter"
	"slices"
	"structs"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
)

// A Graph is nodes, each after those that it depends on.
type Graph struct {
	Nodes []*Node

	handle     uintptr // if it is a body, which goes with its node
	conditions []uintptr
}

func (g *Graph) kind() string {
	if g.handle != 0 {
		return ""
	}
	return "graph"
}

// A NodeType says what a node does.
type NodeType string

// The types of node.
const (
	Kernel       NodeType = "kernel"
	PageableCopy NodeType = "copy"
	Child        NodeType = "child"
	Empty        NodeType = "empty"
	If           NodeType = "if"
	While        NodeType = "while"
	Switch       NodeType = "switch"
)

// A Node is part of a graph.
type Node struct {
	Type NodeType
	Deps []*Node

	Launch      // of a kernel
	Cooperative bool
	Bodies      []*Graph // of a conditional node, or the one of a child

	handle uintptr
	graph  *Graph
}

func (*Node) kind() string { return "" }

// A condition is the value of a conditional node.
type condition struct{ used bool }

func (*condition) kind() string { return "" }

// An exec has its own copy of each kernel node's launch.
type exec struct {
	graph    *Graph
	launches map[*Node]Launch
}

func (*exec) kind() string { return "executable" }

// Graphs returns those that have been instantiated, in order.
func (d *Driver) Graphs() []*Graph {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.graphs)
}

// All returns the graph's nodes, and those within them.
func (g *Graph) All() iter.Seq[*Node] { return func(yield func(*Node) bool) { g.walk(yield) } }

func (g *Graph) walk(yield func(*Node) bool) bool {
	for _, n := range g.Nodes {
		if !yield(n) {
			return false
		}
		for _, body := range n.Bodies {
			if !body.walk(yield) {
				return false
			}
		}
	}
	return true
}

// Count returns how many nodes of a type the graph has, at any depth.
func (g *Graph) Count(t NodeType) (count int) {
	for n := range g.All() {
		if n.Type == t {
			count++
		}
	}
	return count
}

func (d *Driver) createGraph(a args) Result { return give(a[0], d.add(new(Graph))) }

func (d *Driver) destroyGraph(a args) Result {
	d.forget(find[*Graph](d, a[0]))
	return destroy[*Graph](d, a)
}

// forget ends the handles of all that belongs to a graph.
func (d *Driver) forget(g *Graph) {
	delete(d.objects, g.handle)
	for _, handle := range g.conditions {
		delete(d.objects, handle)
	}
	for _, n := range g.Nodes {
		delete(d.objects, n.handle)
		if n.Type == Kernel {
			n.kernel.module.users--
		}
		for _, body := range n.Bodies {
			d.forget(body)
		}
	}
}

func (d *Driver) addNode(g *Graph, n *Node) {
	n.handle = d.add(n)
	n.graph = g
	g.Nodes = append(g.Nodes, n)
	if n.Type == Kernel {
		n.kernel.module.users++
	}
}

// link adds a node as the functions do whose first arguments are the output, the graph and the dependencies.
func (d *Driver) link(a args, count uintptr, n *Node) Result {
	g := find[*Graph](d, a[1])
	named := map[*Node]bool{}
	for _, handle := range sliceAt[uintptr](a[2], count) {
		dep := find[*Node](d, handle)
		if dep.graph != g || named[dep] {
			return InvalidValue
		}
		named[dep] = true
		n.Deps = append(n.Deps, dep)
	}
	d.addNode(g, n)
	return give(a[0], n.handle)
}

func (d *Driver) addEmpty(a args) Result { return d.link(a, a[3], &Node{Type: Empty}) }

// kernelParams is the start of a CUDA_KERNEL_NODE_PARAMS.
type kernelParams struct {
	_           structs.HostLayout
	function    uintptr
	grid, block [3]uint32
	_           uint32
	params      uintptr
}

func (d *Driver) launchAt(address uintptr) (Launch, Result) {
	p := at[kernelParams](address)
	return d.newLaunch(p.function, p.grid, p.block, p.params)
}

func (d *Driver) addKernel(a args) Result {
	l, result := d.launchAt(a[4])
	if result != Success {
		return result
	}
	return d.link(a, a[3], &Node{Type: Kernel, Launch: l})
}

// addChild takes a captured graph, which has only copies.
func (d *Driver) addChild(a args) Result {
	clone := new(Graph)
	for _, n := range find[*Graph](d, a[4]).Nodes {
		d.addNode(clone, &Node{Type: n.Type})
	}
	return d.link(a, a[3], &Node{Type: Child, Bodies: []*Graph{clone}})
}

func (d *Driver) createCondition(a args) Result {
	g := find[*Graph](d, a[1])
	handle := d.add(new(condition))
	g.conditions = append(g.conditions, handle)
	return give(a[0], handle)
}

// conditionalParams is the start of a CUgraphNodeParams for a conditional node.
type conditionalParams struct {
	_          structs.HostLayout
	_          [4]int32
	condition  uintptr
	kind, size uint32
	bodies     *uintptr
}

func (d *Driver) addConditional(a args) Result {
	p := at[conditionalParams](a[5])
	n := &Node{Type: []NodeType{If, While, Switch}[p.kind]}
	c := find[*condition](d, p.condition)
	needsNewDriver := n.Type == Switch || p.size != 1
	if c.used || p.size == 0 || needsNewDriver && d.config.Version < 12080 {
		return InvalidValue
	}
	c.used = true
	var handles []uintptr
	for range p.size {
		body := new(Graph)
		body.handle = d.add(body)
		handles = append(handles, body.handle)
		n.Bodies = append(n.Bodies, body)
	}
	p.bodies = &handles[0]
	return d.link(a, a[4], n)
}

func (d *Driver) setCooperative(a args) Result {
	if d.attribute(driver.HasCooperativeLaunch) == 0 {
		return NotSupported
	}
	find[*Node](d, a[0]).Cooperative = true
	return Success
}

func (d *Driver) listNodes(a args) Result {
	nodes := find[*Graph](d, a[0]).Nodes
	if a[1] != 0 {
		for i, n := range nodes {
			sliceAt[uintptr](a[1], uintptr(len(nodes)))[i] = n.handle
		}
	}
	return give(a[2], uintptr(len(nodes)))
}

func (d *Driver) nodeType(a args) Result {
	numbers := map[NodeType]int32{Kernel: 0, PageableCopy: 1, Child: 4, Empty: 5, If: 13, While: 13, Switch: 13}
	return give(a[1], numbers[find[*Node](d, a[0]).Type])
}

// check returns why a graph cannot be instantiated.
func (d *Driver) check(g *Graph, inBody bool) Result {
	if slices.ContainsFunc(g.conditions, func(handle uintptr) bool { return !find[*condition](d, handle).used }) {
		return InvalidValue
	}
	bodiesCooperate := d.config.Version >= 12060 && d.attribute(driver.UsesMPS) == 0
	for _, n := range g.Nodes {
		switch {
		case inBody && n.Type == PageableCopy:
			return InvalidValue
		case inBody && n.Cooperative && !bodiesCooperate:
			return NotSupported
		case n.Type == Kernel && !d.reserveLocal(n.kernel):
			return OutOfMemory
		}
		for _, body := range n.Bodies {
			if n.Type != Child && body.Count(Kernel) == 0 && d.config.Version < 12080 {
				d.misuse("the body of a conditional node has no kernel, which hangs this driver")
			}
			if n.Type == While && slices.ContainsFunc(body.Nodes, restartsTooSoon) {
				d.misuse("a kernel in a loop is in no chain of three, which can ruin the context")
			}
			if result := d.check(body, inBody || n.Type != Child); result != Success {
				return result
			}
		}
	}
	return Success
}

// restartsTooSoon reports whether a node of a loop's body is a kernel with fewer than two others in line with it.
func restartsTooSoon(n *Node) bool {
	const needed = 2
	earlier := func(m *Node) []*Node { return m.Deps }
	later := func(m *Node) []*Node {
		return slices.DeleteFunc(slices.Clone(m.graph.Nodes), func(next *Node) bool { return !slices.Contains(next.Deps, m) })
	}
	return n.Type == Kernel && kernelsBeyond(n, earlier, needed)+kernelsBeyond(n, later, needed) < needed
}

// kernelsBeyond returns the most kernels, up to a limit, on a path that leaves a node in one direction.
func kernelsBeyond(n *Node, neighbours func(*Node) []*Node, limit int) (most int) {
	if limit == 0 {
		return 0
	}
	for _, next := range neighbours(n) {
		own := 0
		if next.Type == Kernel {
			own = 1
		}
		most = max(most, own+kernelsBeyond(next, neighbours, limit-own))
	}
	return most
}

func (d *Driver) instantiate(a args) Result {
	g := find[*Graph](d, a[1])
	if result := d.check(g, false); result != Success {
		return result
	}
	e := &exec{graph: g, launches: map[*Node]Launch{}}
	for n := range g.All() {
		if n.Type == Kernel {
			e.launches[n] = n.Launch
			n.kernel.module.users++
		}
	}
	d.graphs = append(d.graphs, g)
	return give(a[0], d.add(e))
}

func (d *Driver) setKernel(a args) Result {
	e := find[*exec](d, a[0])
	n := find[*Node](d, a[1])
	l, result := d.launchAt(a[2])
	old, belongs := e.launches[n]
	if result != Success || !belongs {
		return InvalidValue
	}
	old.kernel.module.users--
	l.kernel.module.users++
	e.launches[n] = l
	return Success
}

func (d *Driver) launchGraph(a args) Result {
	e := find[*exec](d, a[0])
	s := find[*stream](d, a[1])
	for _, n := range e.graph.Nodes {
		if n.Type == Kernel {
			d.start(e.launches[n], s)
		}
	}
	return Success
}

func (d *Driver) destroyExec(a args) Result {
	for _, l := range find[*exec](d, a[0]).launches {
		l.kernel.module.users--
	}
	return destroy[*exec](d, a)
}

package driver

// This file captures what other libraries put in a stream, as a graph.

import "unsafe"

var (
	cuStreamBeginCapture     = declare("cuStreamBeginCapture", 10010)
	cuStreamEndCapture       = declare("cuStreamEndCapture", 10000)
	cuGraphGetNodes          = declare("cuGraphGetNodes", 10000)
	cuGraphNodeGetType       = declare("cuGraphNodeGetType", 10000)
	cuGraphAddChildGraphNode = declare("cuGraphAddChildGraphNode", 10000)
)

// captureRelaxed ties a capture to no thread, and forbids no thread to allocate.
const captureRelaxed = 2 // CU_STREAM_CAPTURE_MODE_RELAXED

// BeginCapture makes a stream turn its work into a graph instead of running it.
func (c *Context) BeginCapture(s Stream) error {
	return c.do(cuStreamBeginCapture, uintptr(s), captureRelaxed)
}

// EndCapture ends a capture even if it has failed.
func (c *Context) EndCapture(s Stream) (g Graph, err error) {
	err = c.call(cuStreamEndCapture, uintptr(s), uintptr(unsafe.Pointer(&g)))
	return g, err
}

// Obstacle names the type if a conditional body or a child graph cannot hold it.
func (t NodeType) Obstacle() string {
	switch t {
	case nodeKernel, nodeCopy, nodeMemset, nodeChild, nodeEmpty:
		return ""
	case nodeHost:
		return "a host function"
	case nodeWaitEvent, nodeRecordEvent:
		return "an external event"
	case nodeAlloc, nodeFree:
		return "a stream-ordered allocation or free"
	case nodeConditional:
		return "a conditional node"
	}
	return "a semaphore or a memory operation"
}

// NodeTypes returns the type of each node of a graph.
func (c *Context) NodeTypes(g Graph) ([]NodeType, error) {
	var count uintptr
	if err := c.call(cuGraphGetNodes, uintptr(g), 0, uintptr(unsafe.Pointer(&count))); err != nil || count == 0 {
		return nil, err
	}
	nodes := make([]Node, count)
	types := make([]NodeType, count)
	err := c.call(cuGraphGetNodes, uintptr(g), uintptr(unsafe.Pointer(&nodes[0])), uintptr(unsafe.Pointer(&count)))
	for i := 0; i < len(nodes) && err == nil; i++ {
		err = c.call(cuGraphNodeGetType, uintptr(nodes[i]), uintptr(unsafe.Pointer(&types[i])))
	}
	return types, err
}

// AddChild adds a node that runs a copy of another graph.
func (c *Context) AddChild(g Graph, deps []Node, child Graph) (n Node, err error) {
	err = c.call(cuGraphAddChildGraphNode, uintptr(unsafe.Pointer(&n)), uintptr(g),
		uintptr(unsafe.Pointer(unsafe.SliceData(deps))), uintptr(len(deps)), uintptr(child))
	return n, err
}

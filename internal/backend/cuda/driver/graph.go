package driver

import (
	"runtime"
	"slices"
	"structs"
	"unsafe"
)

// Handles of graph objects. A graph and its parts are for one goroutine at a time.
type (
	Graph     uintptr
	Node      uintptr
	Exec      uintptr
	Condition uint64
)

// A ConditionalType is a CUgraphConditionalNodeType.
type ConditionalType uint32

// The kinds of conditional node.
const (
	If     ConditionalType = 0 // CU_GRAPH_COND_TYPE_IF
	While  ConditionalType = 1 // CU_GRAPH_COND_TYPE_WHILE
	Switch ConditionalType = 2 // CU_GRAPH_COND_TYPE_SWITCH
)

// A NodeType is a CUgraphNodeType.
type NodeType int32

const (
	nodeKernel      NodeType = 0  // CU_GRAPH_NODE_TYPE_KERNEL
	nodeCopy        NodeType = 1  // CU_GRAPH_NODE_TYPE_MEMCPY
	nodeMemset      NodeType = 2  // CU_GRAPH_NODE_TYPE_MEMSET
	nodeHost        NodeType = 3  // CU_GRAPH_NODE_TYPE_HOST
	nodeChild       NodeType = 4  // CU_GRAPH_NODE_TYPE_GRAPH
	nodeEmpty       NodeType = 5  // CU_GRAPH_NODE_TYPE_EMPTY
	nodeWaitEvent   NodeType = 6  // CU_GRAPH_NODE_TYPE_WAIT_EVENT
	nodeRecordEvent NodeType = 7  // CU_GRAPH_NODE_TYPE_EVENT_RECORD
	nodeAlloc       NodeType = 10 // CU_GRAPH_NODE_TYPE_MEM_ALLOC
	nodeFree        NodeType = 11 // CU_GRAPH_NODE_TYPE_MEM_FREE
	nodeConditional NodeType = 13 // CU_GRAPH_NODE_TYPE_CONDITIONAL
)

const attributeCooperative = 2 // CU_LAUNCH_ATTRIBUTE_COOPERATIVE

type kernelNodeParams struct {
	_           structs.HostLayout `c:"CUDA_KERNEL_NODE_PARAMS_v2"`
	function    Function           `c:"func"`
	grid        [3]uint32          `c:"gridDimX gridDimY gridDimZ"`
	block       [3]uint32          `c:"blockDimX blockDimY blockDimZ"`
	sharedBytes uint32             `c:"sharedMemBytes"`
	params      **uint64           `c:"kernelParams"`
	_           [3]uintptr
}

type conditionalNodeParams struct {
	_         structs.HostLayout `c:"CUgraphNodeParams"`
	nodeType  NodeType           `c:"type"`
	_         [3]int32
	condition Condition       `c:"conditional.handle"`
	kind      ConditionalType `c:"conditional.type"`
	size      uint32          `c:"conditional.size"`
	bodies    *Graph          `c:"conditional.phGraph_out"`
	context   uintptr         `c:"conditional.ctx"`
	_         [208]byte
}

// NewGraph returns an empty graph.
func (c *Context) NewGraph() (g Graph, err error) {
	err = c.call(cuGraphCreate, uintptr(unsafe.Pointer(&g)), 0)
	return g, err
}

// DestroyGraph leaves the graph's executables intact.
func (c *Context) DestroyGraph(g Graph) error { return c.do(cuGraphDestroy, uintptr(g)) }

// AddEmpty adds a node that does nothing. No node may be named twice in deps.
func (c *Context) AddEmpty(g Graph, deps []Node) (n Node, err error) {
	err = c.call(cuGraphAddEmptyNode, uintptr(unsafe.Pointer(&n)), uintptr(g),
		uintptr(unsafe.Pointer(unsafe.SliceData(deps))), uintptr(len(deps)))
	return n, err
}

// AddKernel adds a kernel node.
func (c *Context) AddKernel(g Graph, deps []Node, l *Launch) (Node, error) {
	return c.addKernel(g, deps, l.nodeParams())
}

func (c *Context) addKernel(g Graph, deps []Node, params *kernelNodeParams) (n Node, err error) {
	err = c.call(cuGraphAddKernelNode, uintptr(unsafe.Pointer(&n)), uintptr(g),
		uintptr(unsafe.Pointer(unsafe.SliceData(deps))), uintptr(len(deps)), uintptr(unsafe.Pointer(params)))
	return n, err
}

// SetCooperative has all the blocks of a kernel node be resident together.
func (c *Context) SetCooperative(n Node) error {
	value := [8]uint64{1} // a CUlaunchAttributeValue
	return c.call(cuGraphKernelNodeSetAttribute, uintptr(n), attributeCooperative, uintptr(unsafe.Pointer(&value)))
}

// nodeParams returns heap memory, which the driver copies from before it returns.
func (l *Launch) nodeParams() *kernelNodeParams {
	if l.node == nil {
		l.node = new(kernelNodeParams)
	}
	*l.node = kernelNodeParams{function: l.Function, grid: l.Grid, block: l.Block, sharedBytes: l.SharedBytes, params: l.paramArray()}
	return l.node
}

// NewCondition returns a value for exactly one conditional node of g. A kernel must set it first.
// It needs ConditionalVersion.
func (c *Context) NewCondition(g Graph) (cond Condition, err error) {
	err = c.call(cuGraphConditionalHandleCreate, uintptr(unsafe.Pointer(&cond)), uintptr(g), c.handle, 0, 0)
	return cond, err
}

// AddConditional adds a conditional node and returns its empty bodies, which it owns.
func (c *Context) AddConditional(g Graph, deps []Node, kind ConditionalType, cond Condition, bodies int) (Node, []Graph, error) {
	params := &conditionalNodeParams{nodeType: nodeConditional, condition: cond, kind: kind, size: uint32(bodies), context: c.handle}
	var n Node
	err := c.call(cuGraphAddNode, uintptr(unsafe.Pointer(&n)), uintptr(g),
		uintptr(unsafe.Pointer(unsafe.SliceData(deps))), 0, uintptr(len(deps)), uintptr(unsafe.Pointer(params)))
	if err != nil {
		return 0, nil, err
	}
	return n, slices.Clone(unsafe.Slice(params.bodies, bodies)), nil
}

// Instantiate makes a graph executable.
func (c *Context) Instantiate(g Graph) (e Exec, err error) {
	err = c.call(cuGraphInstantiateWithFlags, uintptr(unsafe.Pointer(&e)), uintptr(g), 0)
	return e, err
}

// SetKernel changes what a kernel node does in later launches. It does not allocate when l is reused.
//
// It must be called within [Context.Bind], which then serves many calls. On a thread
// without a context the driver may crash instead of refusing.
func (c *Context) SetKernel(e Exec, n Node, l *Launch) error {
	params := l.nodeParams()
	code := cuGraphExecKernelNodeSetParams.raw(uintptr(e), uintptr(n), uintptr(unsafe.Pointer(params)))
	runtime.KeepAlive(params)
	return cuGraphExecKernelNodeSetParams.result(code)
}

// LaunchExec starts an executable.
func (c *Context) LaunchExec(e Exec, s Stream) error {
	return c.do(cuGraphLaunch, uintptr(e), uintptr(s))
}

// DestroyExec undoes Instantiate.
func (c *Context) DestroyExec(e Exec) error { return c.do(cuGraphExecDestroy, uintptr(e)) }

package driver

// This file describes and launches kernels with any parameters.

import "unsafe"

var (
	cuFuncGetAttribute         = declare("cuFuncGetAttribute", 2020)
	cuFuncSetAttribute         = declare("cuFuncSetAttribute", 9000)
	cuFuncGetName              = declare("cuFuncGetName", 12030)
	cuFuncGetParamInfo         = declare("cuFuncGetParamInfo", InspectVersion)
	cuModuleGetFunctionCount   = declare("cuModuleGetFunctionCount", InspectVersion)
	cuModuleEnumerateFunctions = declare("cuModuleEnumerateFunctions", InspectVersion)
)

// Result codes of loading code.
const (
	ErrInvalidImage   = 200 // CUDA_ERROR_INVALID_IMAGE
	ErrNoBinaryForGPU = 209 // CUDA_ERROR_NO_BINARY_FOR_GPU
	ErrInvalidPTX     = 218 // CUDA_ERROR_INVALID_PTX
	ErrPTXVersion     = 222 // CUDA_ERROR_UNSUPPORTED_PTX_VERSION
	ErrInvalidSource  = 300 // CUDA_ERROR_INVALID_SOURCE
)

const (
	errInvalidValue = 1 // CUDA_ERROR_INVALID_VALUE

	functionMaxThreads       = 0 // CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
	functionStaticShared     = 1 // CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
	functionMaxDynamicShared = 8 // CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
)

// FunctionNames lists the kernels of a module. It needs InspectVersion.
func (c *Context) FunctionNames(m Module) ([]string, error) {
	var count uint32
	if err := c.call(cuModuleGetFunctionCount, uintptr(unsafe.Pointer(&count)), uintptr(m)); err != nil || count == 0 {
		return nil, err
	}
	functions := make([]Function, count)
	if err := c.call(cuModuleEnumerateFunctions, uintptr(unsafe.Pointer(&functions[0])), uintptr(count), uintptr(m)); err != nil {
		return nil, err
	}
	names := make([]string, count)
	for i, f := range functions {
		var name *byte
		if err := c.call(cuFuncGetName, uintptr(unsafe.Pointer(&name)), uintptr(f)); err != nil {
			return nil, err
		}
		names[i] = goString(name)
	}
	return names, nil
}

// ParamSizes returns the bytes of each of a kernel's parameters. It needs InspectVersion.
func (c *Context) ParamSizes(f Function) (sizes []int, err error) {
	out := new(struct{ offset, size uintptr })
	for {
		err := c.call(cuFuncGetParamInfo, uintptr(f), uintptr(len(sizes)), uintptr(unsafe.Pointer(&out.offset)), uintptr(unsafe.Pointer(&out.size)))
		if Code(err) == errInvalidValue { // the driver has no other way to give their number
			return sizes, nil
		}
		if err != nil {
			return nil, err
		}
		sizes = append(sizes, int(out.size))
	}
}

func (c *Context) functionAttribute(f Function, attribute uintptr) (int, error) {
	var value int32
	err := c.call(cuFuncGetAttribute, uintptr(unsafe.Pointer(&value)), attribute, uintptr(f))
	return int(value), err
}

// MaxThreads returns the size of the largest block that can run a kernel.
func (c *Context) MaxThreads(f Function) (int, error) {
	return c.functionAttribute(f, functionMaxThreads)
}

// AllowShared lets a kernel have all the dynamic shared memory that fits, and returns how much that is.
func (c *Context) AllowShared(f Function) (bytes int, err error) {
	total, err := c.device.Attribute(SharedBytesPerBlock)
	if err != nil {
		return 0, err
	}
	static, err := c.functionAttribute(f, functionStaticShared)
	if err != nil {
		return 0, err
	}
	bytes = total - static
	return bytes, c.do(cuFuncSetAttribute, uintptr(f), functionMaxDynamicShared, uintptr(bytes))
}

// A ForeignLaunch describes a kernel with the memory of each of its arguments.
type ForeignLaunch struct {
	Function    Function
	Grid, Block [3]uint32
	SharedBytes uint32
	Args        [][]byte
}

// paramArray returns a pointer to each argument, on the heap.
func (l *ForeignLaunch) paramArray() unsafe.Pointer {
	pointers := make([]*byte, len(l.Args)+1) // never empty
	for i, arg := range l.Args {
		pointers[i] = unsafe.SliceData(arg)
	}
	return unsafe.Pointer(&pointers[0])
}

// LaunchForeign starts a kernel.
func (c *Context) LaunchForeign(l *ForeignLaunch, s Stream) error {
	return c.call(cuLaunchKernel, uintptr(l.Function),
		uintptr(l.Grid[0]), uintptr(l.Grid[1]), uintptr(l.Grid[2]),
		uintptr(l.Block[0]), uintptr(l.Block[1]), uintptr(l.Block[2]),
		uintptr(l.SharedBytes), uintptr(s), uintptr(l.paramArray()), 0)
}

// AddForeign adds a kernel node.
func (c *Context) AddForeign(g Graph, deps []Node, l *ForeignLaunch) (Node, error) {
	return c.addKernel(g, deps, &kernelNodeParams{
		function: l.Function, grid: l.Grid, block: l.Block,
		sharedBytes: l.SharedBytes, params: (**uint64)(l.paramArray()),
	})
}

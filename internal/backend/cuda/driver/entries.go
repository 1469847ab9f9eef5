package driver

import "sync/atomic"

// An entry is a function of the driver. Its version selects the signature, so a
// newer driver cannot change it.
type entry struct {
	name    string
	version Version
	address uintptr

	// If the function makes or destroys a handle, each call that succeeds adds
	// handlesMade, which is 1 or -1, to the count for that kind; see [Handles].
	liveHandles *atomic.Int64
	handlesMade int64
}

// entries has all that have been declared. Loading the driver finds their addresses.
var entries []*entry

func declare(name string, version Version) *entry {
	e := &entry{name: name, version: version}
	entries = append(entries, e)
	return e
}

// cuGetProcAddress finds the others.
var cuGetProcAddress = &entry{name: "cuGetProcAddress", version: 12000}

// mallocTrim is glibc's. Its address stays 0 with other C libraries.
var mallocTrim = &entry{name: "malloc_trim"}

var (
	cuDriverGetVersion = declare("cuDriverGetVersion", 2020)
	cuGetErrorName     = declare("cuGetErrorName", 6000)
	cuGetErrorString   = declare("cuGetErrorString", 6000)
	cuInit             = declare("cuInit", 2000)

	cuDeviceGet                 = declare("cuDeviceGet", 2000)
	cuDeviceGetAttribute        = declare("cuDeviceGetAttribute", 2000)
	cuDeviceGetCount            = declare("cuDeviceGetCount", 2000)
	cuDeviceGetName             = declare("cuDeviceGetName", 2000)
	cuDeviceTotalMem            = declare("cuDeviceTotalMem", 3020)
	cuDevicePrimaryCtxRetain    = declare("cuDevicePrimaryCtxRetain", 7000)
	cuDevicePrimaryCtxRelease   = declare("cuDevicePrimaryCtxRelease", 11000)
	cuCtxGetStreamPriorityRange = declare("cuCtxGetStreamPriorityRange", 5050)
	cuCtxGetCurrent             = declare("cuCtxGetCurrent", 4000)
	cuCtxSetCurrent             = declare("cuCtxSetCurrent", 4000)

	cuMemGetInfo            = declare("cuMemGetInfo", 3020)
	cuMemAlloc              = declare("cuMemAlloc", 3020)
	cuMemFree               = declare("cuMemFree", 3020)
	cuMemPoolCreate         = declare("cuMemPoolCreate", 11020)
	cuMemPoolDestroy        = declare("cuMemPoolDestroy", 11020)
	cuMemPoolGetAttribute   = declare("cuMemPoolGetAttribute", 11020)
	cuMemPoolSetAttribute   = declare("cuMemPoolSetAttribute", 11020)
	cuMemPoolTrimTo         = declare("cuMemPoolTrimTo", 11020)
	cuMemAllocFromPoolAsync = declare("cuMemAllocFromPoolAsync", 11020)
	cuMemFreeAsync          = declare("cuMemFreeAsync", 11020)
	cuMemHostAlloc          = declare("cuMemHostAlloc", 2020)
	cuMemFreeHost           = declare("cuMemFreeHost", 2000)
	cuMemHostRegister       = declare("cuMemHostRegister", 6050)
	cuMemHostUnregister     = declare("cuMemHostUnregister", 4000)
	cuMemcpyAsync           = declare("cuMemcpyAsync", 4000)
	cuMemsetD8Async         = declare("cuMemsetD8Async", 3020)

	cuStreamCreateWithPriority = declare("cuStreamCreateWithPriority", 5050)
	cuStreamDestroy            = declare("cuStreamDestroy", 4000)
	cuStreamQuery              = declare("cuStreamQuery", 2000)
	cuStreamSynchronize        = declare("cuStreamSynchronize", 2000)
	cuEventCreate              = declare("cuEventCreate", 2000)
	cuEventDestroy             = declare("cuEventDestroy", 4000)
	cuEventRecord              = declare("cuEventRecord", 2000)
	cuEventSynchronize         = declare("cuEventSynchronize", 2000)

	cuLibraryLoadData   = declare("cuLibraryLoadData", 12000)
	cuLibraryGetModule  = declare("cuLibraryGetModule", 12000)
	cuLibraryUnload     = declare("cuLibraryUnload", 12000)
	cuModuleLoadDataEx  = declare("cuModuleLoadDataEx", 2010)
	cuModuleGetFunction = declare("cuModuleGetFunction", 2000)
	cuModuleUnload      = declare("cuModuleUnload", 2000)
	cuLaunchKernel      = declare("cuLaunchKernel", 4000)

	cuGraphCreate                  = declare("cuGraphCreate", 10000)
	cuGraphDestroy                 = declare("cuGraphDestroy", 10000)
	cuGraphAddEmptyNode            = declare("cuGraphAddEmptyNode", 10000)
	cuGraphAddKernelNode           = declare("cuGraphAddKernelNode", 12000)
	cuGraphAddNode                 = declare("cuGraphAddNode", 12030)
	cuGraphConditionalHandleCreate = declare("cuGraphConditionalHandleCreate", 12030)
	cuGraphInstantiateWithFlags    = declare("cuGraphInstantiateWithFlags", 11040)
	cuGraphExecKernelNodeSetParams = declare("cuGraphExecKernelNodeSetParams", 12000)
	cuGraphKernelNodeSetAttribute  = declare("cuGraphKernelNodeSetAttribute", 11000)
	cuGraphLaunch                  = declare("cuGraphLaunch", 10000)
	cuGraphExecDestroy             = declare("cuGraphExecDestroy", 10000)
)

//go:build linux

package standin

// This file lists the driver's functions.

import "github.com/braid-gpu/braid/internal/backend/cuda/driver"

// A function has the one signature that Braid uses.
type function struct {
	since        driver.Version // the first to have that signature
	needsContext bool
	call         func(*Driver, args) Result
}

func anywhere(since driver.Version, call func(*Driver, args) Result) function {
	return function{since: since, call: call}
}

func inContext(since driver.Version, call func(*Driver, args) Result) function {
	return function{since: since, needsContext: true, call: call}
}

func succeed(*Driver, args) Result { return Success }

var functions map[string]function

func init() {
	functions = map[string]function{
		"cuInit":             anywhere(2000, succeed),
		"cuDriverGetVersion": anywhere(2020, (*Driver).version),
		"cuGetErrorName":     anywhere(6000, (*Driver).errorName),
		"cuGetErrorString":   anywhere(6000, (*Driver).errorName),
		"cuGetProcAddress":   anywhere(12000, (*Driver).procAddress),
		"malloc_trim":        anywhere(0, succeed), // of the C library, which the driver needs

		"cuDeviceGet":                 anywhere(2000, (*Driver).device),
		"cuDeviceGetAttribute":        anywhere(2000, (*Driver).deviceAttribute),
		"cuDeviceGetCount":            anywhere(2000, (*Driver).deviceCount),
		"cuDeviceGetName":             anywhere(2000, (*Driver).deviceName),
		"cuDeviceTotalMem":            anywhere(3020, (*Driver).totalMemory),
		"cuDevicePrimaryCtxRetain":    anywhere(7000, (*Driver).retain),
		"cuDevicePrimaryCtxRelease":   anywhere(11000, (*Driver).release),
		"cuCtxGetCurrent":             anywhere(4000, (*Driver).getCurrent),
		"cuCtxSetCurrent":             anywhere(4000, (*Driver).setCurrent),
		"cuCtxGetStreamPriorityRange": inContext(5050, (*Driver).priorities),

		"cuMemGetInfo":            inContext(3020, (*Driver).memoryInfo),
		"cuMemAlloc":              inContext(3020, (*Driver).allocPlain),
		"cuMemFree":               inContext(3020, (*Driver).freePlain),
		"cuMemPoolCreate":         inContext(11020, (*Driver).createPool),
		"cuMemPoolDestroy":        inContext(11020, (*Driver).destroyPool),
		"cuMemPoolGetAttribute":   inContext(11020, (*Driver).poolAttribute),
		"cuMemPoolSetAttribute":   inContext(11020, succeed),
		"cuMemPoolTrimTo":         inContext(11020, (*Driver).trimPool),
		"cuMemAllocFromPoolAsync": inContext(11020, (*Driver).allocFromPool),
		"cuMemFreeAsync":          inContext(11020, (*Driver).freeToPool),
		"cuMemHostAlloc":          inContext(2020, (*Driver).allocHost),
		"cuMemFreeHost":           inContext(2000, destroy[*hostMemory]),
		"cuMemHostRegister":       inContext(6050, (*Driver).register),
		"cuMemHostUnregister":     inContext(4000, destroy[*hostMemory]),
		"cuMemcpyAsync":           inContext(4000, (*Driver).copyMemory),
		"cuMemsetD8Async":         inContext(3020, (*Driver).setMemory),
		"cuPointerGetAttributes":  inContext(7000, (*Driver).pointerAttributes),

		"cuStreamCreateWithPriority": inContext(5050, (*Driver).createStream),
		"cuStreamDestroy":            inContext(4000, (*Driver).destroyStream),
		"cuStreamQuery":              inContext(2000, (*Driver).queryStream),
		"cuStreamSynchronize":        inContext(2000, (*Driver).syncStream),
		"cuStreamWaitEvent":          anywhere(3020, (*Driver).waitEvent),
		"cuStreamBeginCapture":       inContext(10010, (*Driver).beginCapture),
		"cuStreamEndCapture":         inContext(10000, (*Driver).endCapture),
		"cuEventCreate":              inContext(2000, (*Driver).createEvent),
		"cuEventDestroy":             inContext(4000, destroy[*event]),
		"cuEventQuery":               inContext(2000, (*Driver).queryEvent),
		"cuEventRecord":              anywhere(2000, (*Driver).recordEvent),
		"cuEventSynchronize":         inContext(2000, (*Driver).syncEvent),

		"cuLibraryLoadData":          anywhere(12000, (*Driver).loadLibrary),
		"cuLibraryGetModule":         inContext(12000, (*Driver).libraryModule),
		"cuLibraryUnload":            anywhere(12000, (*Driver).unloadModule),
		"cuModuleLoadDataEx":         inContext(2010, (*Driver).loadModule),
		"cuModuleUnload":             inContext(2000, (*Driver).unloadModule),
		"cuModuleGetFunction":        inContext(2000, (*Driver).getFunction),
		"cuModuleGetFunctionCount":   inContext(12040, (*Driver).functionCount),
		"cuModuleEnumerateFunctions": inContext(12040, (*Driver).listFunctions),
		"cuFuncGetName":              inContext(12030, (*Driver).functionName),
		"cuFuncGetParamInfo":         inContext(12040, (*Driver).paramInfo),
		"cuFuncGetAttribute":         inContext(2020, (*Driver).functionAttribute),
		"cuFuncSetAttribute":         inContext(9000, succeed),
		"cuLaunchKernel":             anywhere(4000, (*Driver).launchKernel),

		"cuGraphCreate":                  inContext(10000, (*Driver).createGraph),
		"cuGraphDestroy":                 inContext(10000, (*Driver).destroyGraph),
		"cuGraphAddEmptyNode":            inContext(10000, (*Driver).addEmpty),
		"cuGraphAddKernelNode":           inContext(12000, (*Driver).addKernel),
		"cuGraphAddChildGraphNode":       inContext(10000, (*Driver).addChild),
		"cuGraphAddNode":                 inContext(12030, (*Driver).addConditional),
		"cuGraphConditionalHandleCreate": inContext(12030, (*Driver).createCondition),
		"cuGraphKernelNodeSetAttribute":  inContext(11000, (*Driver).setCooperative),
		"cuGraphGetNodes":                inContext(10000, (*Driver).listNodes),
		"cuGraphNodeGetType":             inContext(10000, (*Driver).nodeType),
		"cuGraphInstantiateWithFlags":    inContext(11040, (*Driver).instantiate),
		"cuGraphExecKernelNodeSetParams": inContext(12000, (*Driver).setKernel),
		"cuGraphLaunch":                  inContext(10000, (*Driver).launchGraph),
		"cuGraphExecDestroy":             inContext(10000, (*Driver).destroyExec),
	}
}

// procAddress succeeds with a null address if the function is unknown, as the real one does.
func (d *Driver) procAddress(a args) Result {
	name, version := stringAt(a[0]), driver.Version(a[2])
	if version > d.config.Version {
		return InvalidValue
	}
	if version < functions[name].since {
		return give(a[1], uintptr(0))
	}
	return give(a[1], d.symbol(name))
}

package driver

// This file counts the objects that the driver has made for Braid, so that tests can find leaks.

import "sync/atomic"

// handles has the number of live objects of each kind.
var handles = map[string]*atomic.Int64{}

func init() {
	kinds := map[string]struct{ makers, destroyers []*entry }{
		"context":      {[]*entry{cuDevicePrimaryCtxRetain}, []*entry{cuDevicePrimaryCtxRelease}},
		"pool":         {[]*entry{cuMemPoolCreate}, []*entry{cuMemPoolDestroy}},
		"allocation":   {[]*entry{cuMemAllocFromPoolAsync, cuMemAlloc}, []*entry{cuMemFreeAsync, cuMemFree}},
		"host buffer":  {[]*entry{cuMemHostAlloc}, []*entry{cuMemFreeHost}},
		"pinned range": {[]*entry{cuMemHostRegister}, []*entry{cuMemHostUnregister}},
		"stream":       {[]*entry{cuStreamCreateWithPriority}, []*entry{cuStreamDestroy}},
		"event":        {[]*entry{cuEventCreate}, []*entry{cuEventDestroy}},
		"module":       {[]*entry{cuModuleLoadDataEx, cuLibraryLoadData}, []*entry{cuModuleUnload, cuLibraryUnload}},
		"graph":        {[]*entry{cuGraphCreate, cuStreamEndCapture}, []*entry{cuGraphDestroy}},
		"executable":   {[]*entry{cuGraphInstantiateWithFlags}, []*entry{cuGraphExecDestroy}},
	}
	for kind, calls := range kinds {
		count := new(atomic.Int64)
		for _, e := range calls.makers {
			e.liveHandles = count
			e.handlesMade = 1
		}
		for _, e := range calls.destroyers {
			e.liveHandles = count
			e.handlesMade = -1
		}
		handles[kind] = count
	}
}

// Handles returns how many objects of each kind the process holds.
func Handles() map[string]int {
	counts := map[string]int{}
	for kind, count := range handles {
		counts[kind] = int(count.Load())
	}
	return counts
}

package driver

import "unsafe"

// A Device is a GPU.
type Device int32

// An Attribute is a CUdevice_attribute.
type Attribute int

// The attributes that Braid reads.
const (
	Multiprocessors            Attribute = 16  // CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
	HasWatchdog                Attribute = 17  // CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT
	IsIntegrated               Attribute = 18  // CU_DEVICE_ATTRIBUTE_INTEGRATED
	CacheBytes                 Attribute = 38  // CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE
	ThreadsPerMultiprocessor   Attribute = 39  // CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR
	CapabilityMajor            Attribute = 75  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
	CapabilityMinor            Attribute = 76  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
	RegistersPerMultiprocessor Attribute = 82  // CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR
	Float64Slowdown            Attribute = 87  // CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO
	HasCooperativeLaunch       Attribute = 95  // CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH
	SharedBytesPerBlock        Attribute = 97  // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
	HasHostRegistration        Attribute = 99  // CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED
	UsesHostPageTables         Attribute = 100 // CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES
	HasMemoryPools             Attribute = 115 // CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED

	// UsesMPS is unknown to drivers before ConditionalVersion.
	UsesMPS Attribute = 133 // CU_DEVICE_ATTRIBUTE_MPS_ENABLED
)

// DeviceCount returns the number of GPUs. Like everything else, it needs a successful Init.
func DeviceCount() (int, error) {
	var n int32
	err := cuDeviceGetCount.call(uintptr(unsafe.Pointer(&n)))
	return int(n), err
}

// DeviceAt returns the GPU with an ordinal.
func DeviceAt(ordinal int) (d Device, err error) {
	err = cuDeviceGet.call(uintptr(unsafe.Pointer(&d)), uintptr(ordinal))
	return d, err
}

// Name returns the model's name.
func (d Device) Name() (string, error) {
	var name [256]byte
	err := cuDeviceGetName.call(uintptr(unsafe.Pointer(&name)), uintptr(len(name)-1), uintptr(d))
	return goString(&name[0]), err
}

// Memory returns the bytes of memory.
func (d Device) Memory() (bytes int64, err error) {
	err = cuDeviceTotalMem.call(uintptr(unsafe.Pointer(&bytes)), uintptr(d))
	return bytes, err
}

// Attribute reads an attribute.
func (d Device) Attribute(a Attribute) (int, error) {
	if value, ok := pretended.attributes[a]; ok {
		return value, nil
	}
	var value int32
	err := cuDeviceGetAttribute.call(uintptr(unsafe.Pointer(&value)), uintptr(a), uintptr(d))
	return int(value), err
}

// Retain returns the primary context, which is shared with other libraries in the process.
func (d Device) Retain() (*Context, error) {
	c := &Context{device: d}
	return c, cuDevicePrimaryCtxRetain.call(uintptr(unsafe.Pointer(&c.handle)), uintptr(d))
}

// Release undoes Retain.
func (c *Context) Release() error { return cuDevicePrimaryCtxRelease.call(uintptr(c.device)) }

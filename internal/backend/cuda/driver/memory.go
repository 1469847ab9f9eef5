package driver

import (
	"errors"
	"math"
	"structs"
	"unsafe"
)

// A Pool is a stream-ordered allocator.
type Pool uintptr

type poolProps struct {
	_            structs.HostLayout `c:"CUmemPoolProps"`
	allocType    uint32             `c:"allocType"`
	_            uint32
	locationType int32 `c:"location.type"`
	locationID   int32 `c:"location.id"`
	_            [72]byte
}

const (
	allocationPinned = 1 // CU_MEM_ALLOCATION_TYPE_PINNED
	locationDevice   = 1 // CU_MEM_LOCATION_TYPE_DEVICE

	poolReleaseThreshold = 4 // CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
	poolReservedCurrent  = 5 // CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT

	hostAllocDeviceMap = 2 // CU_MEMHOSTALLOC_DEVICEMAP
)

// NewPool returns a pool that keeps what is freed until it is trimmed.
func (c *Context) NewPool() (p Pool, err error) {
	props := poolProps{allocType: allocationPinned, locationType: locationDevice, locationID: int32(c.device)}
	if err := c.call(cuMemPoolCreate, uintptr(unsafe.Pointer(&p)), uintptr(unsafe.Pointer(&props))); err != nil {
		return 0, err
	}
	threshold := uint64(math.MaxUint64)
	if err := c.call(cuMemPoolSetAttribute, uintptr(p), poolReleaseThreshold, uintptr(unsafe.Pointer(&threshold))); err != nil {
		return 0, errors.Join(err, c.DestroyPool(p))
	}
	return p, nil
}

// DestroyPool takes effect once the pool's allocations are freed.
func (c *Context) DestroyPool(p Pool) error { return c.do(cuMemPoolDestroy, uintptr(p)) }

// Reserved returns the bytes that a pool holds.
func (c *Context) Reserved(p Pool) (bytes int64, err error) {
	err = c.call(cuMemPoolGetAttribute, uintptr(p), poolReservedCurrent, uintptr(unsafe.Pointer(&bytes)))
	return bytes, err
}

// Unclaimed returns the bytes of the GPU that no pool or process holds.
func (c *Context) Unclaimed() (free int64, err error) {
	var total int64
	err = c.call(cuMemGetInfo, uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free, err
}

// Trim releases a pool's unused memory.
func (c *Context) Trim(p Pool) error { return c.do(cuMemPoolTrimTo, uintptr(p), 0) }

// Alloc returns memory that is valid from this point of the stream.
func (c *Context) Alloc(p Pool, bytes int, s Stream) (address uint64, err error) {
	err = c.call(cuMemAllocFromPoolAsync, uintptr(unsafe.Pointer(&address)), uintptr(bytes), uintptr(p), uintptr(s))
	return address, err
}

// Free returns memory to its pool at this point of the stream.
func (c *Context) Free(address uint64, s Stream) error {
	return c.do(cuMemFreeAsync, uintptr(address), uintptr(s))
}

// AllocPlain returns memory that belongs to no pool.
func (c *Context) AllocPlain(bytes int) (address uint64, err error) {
	err = c.call(cuMemAlloc, uintptr(unsafe.Pointer(&address)), uintptr(bytes))
	return address, err
}

// FreePlain undoes AllocPlain. It waits until the GPU is idle.
func (c *Context) FreePlain(address uint64) error { return c.do(cuMemFree, uintptr(address)) }

// Zero clears device memory.
func (c *Context) Zero(address uint64, bytes int, s Stream) error {
	return c.do(cuMemsetD8Async, uintptr(address), 0, uintptr(bytes), uintptr(s))
}

// Copy moves bytes between device or page-locked addresses.
func (c *Context) Copy(dst, src uint64, bytes int, s Stream) error {
	return c.do(cuMemcpyAsync, uintptr(dst), uintptr(src), uintptr(bytes), uintptr(s))
}

// AllocHost returns page-locked memory that the device sees at the same address.
func (c *Context) AllocHost(bytes int) ([]byte, error) {
	var p *byte
	if err := c.call(cuMemHostAlloc, uintptr(unsafe.Pointer(&p)), uintptr(bytes), hostAllocDeviceMap); err != nil {
		return nil, err
	}
	return unsafe.Slice(p, bytes), nil
}

// FreeHost undoes AllocHost.
func (c *Context) FreeHost(memory []byte) error { return c.do(cuMemFreeHost, uintptr(Address(memory))) }

// Register page-locks memory, which must not move or be freed until Unregister.
func (c *Context) Register(memory []byte) error {
	return c.do(cuMemHostRegister, uintptr(Address(memory)), uintptr(len(memory)), 0)
}

// Unregister undoes Register.
func (c *Context) Unregister(memory []byte) error {
	return c.do(cuMemHostUnregister, uintptr(Address(memory)))
}

// Address returns the address of page-locked memory.
func Address(memory []byte) uint64 { return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(memory)))) }

// TrimHeap gives the system the host memory that the driver has freed and glibc still keeps.
func TrimHeap() {
	if mallocTrim.address != 0 {
		mallocTrim.raw(0)
	}
}

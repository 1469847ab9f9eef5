package driver

import "unsafe"

var cuPointerGetAttributes = declare("cuPointerGetAttributes", 7000)

const (
	pointerMemoryType = 2  // CU_POINTER_ATTRIBUTE_MEMORY_TYPE
	pointerBufferID   = 7  // CU_POINTER_ATTRIBUTE_BUFFER_ID
	pointerIsManaged  = 8  // CU_POINTER_ATTRIBUTE_IS_MANAGED
	pointerOrdinal    = 9  // CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
	pointerRangeStart = 11 // CU_POINTER_ATTRIBUTE_RANGE_START_ADDR
	pointerPool       = 17 // CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE
	pointerRangeSize  = 12 // CU_POINTER_ATTRIBUTE_RANGE_SIZE

	memoryDevice = 2 // CU_MEMORYTYPE_DEVICE
)

// An Allocation is what one call of an allocator returned, in this library or another.
type Allocation struct {
	ID           uint64 // which no other has had in this process, even at the same address
	Start, Bytes uint64
	Pool         Pool // or 0
}

// AllocationAt returns the allocation that holds an address. It has no bytes
// unless it is ordinary device memory of the context's GPU.
func (c *Context) AllocationAt(address uint64) (Allocation, error) {
	var (
		a                            Allocation
		memoryType, managed, ordinal uint64 // of which the driver fills the low bytes
		pool                         uint64
	)
	attributes := [...]int32{pointerMemoryType, pointerIsManaged, pointerOrdinal, pointerBufferID, pointerRangeStart, pointerRangeSize, pointerPool}
	values := [...]*uint64{&memoryType, &managed, &ordinal, &a.ID, &a.Start, &a.Bytes, &pool}
	err := c.call(cuPointerGetAttributes, uintptr(len(attributes)), uintptr(unsafe.Pointer(&attributes)), uintptr(unsafe.Pointer(&values)), uintptr(address))
	if Code(err) == errInvalidValue {
		return Allocation{}, nil
	}
	isOrdinary := memoryType == memoryDevice && managed == 0 && Device(ordinal) == c.device
	if err != nil || !isOrdinary || address-a.Start >= a.Bytes {
		return Allocation{}, err
	}
	a.Pool = Pool(pool)
	return a, nil
}

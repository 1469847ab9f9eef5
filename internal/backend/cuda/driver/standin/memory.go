//go:build linux

package standin

// This file keeps device memory, pools and page-locked memory.

import (
	"bytes"
	"cmp"
	"slices"
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
)

// firstAddress is above any address of the host.
const firstAddress = 1 << 60

// memory is the GPU's.
type memory struct {
	allocations []*allocation // by rising address
	next        uintptr       // how much of the address space has been used
	claimed     int64         // by pools, plain allocations and kernels' local variables
	local       int64         // the part of that for local variables
	lastID      uint64
}

type allocation struct {
	id          uint64
	start, size uintptr
	pool        uintptr // or 0
	foreign     bool    // the test made it
	clearing    int     // the memsets that are still to be done

	filler byte   // every byte, while there is no data
	data   []byte // made when first needed, so that an array can be as large as a GPU
}

// A pool keeps what is freed until it is trimmed.
type pool struct{ reserved, used int64 }

func (*pool) kind() string { return "pool" }

// hostMemory is page-locked. Its handle is its address.
type hostMemory struct{ data []byte }

func (*hostMemory) kind() string { return "page-locked memory" }

// claim takes bytes of the GPU, and reports whether there was room.
func (d *Driver) claim(bytes int64) bool {
	if bytes > d.config.Memory-d.memory.claimed {
		return false
	}
	d.memory.claimed += bytes
	return true
}

// allocate returns memory that holds rubbish.
func (m *memory) allocate(size, pool uintptr) *allocation {
	const alignment = 512
	m.lastID++
	a := &allocation{id: m.lastID, start: firstAddress + m.next, size: size, pool: pool, filler: 0xa5}
	m.next += (size/alignment + 1) * alignment
	m.allocations = append(m.allocations, a)
	return a
}

// holding returns the allocation that has an address, and its position, or nil.
func (m *memory) holding(address uintptr) (*allocation, int) {
	i, _ := slices.BinarySearchFunc(m.allocations, address+1, func(a *allocation, end uintptr) int { return cmp.Compare(a.start+a.size, end) })
	if i == len(m.allocations) || m.allocations[i].start > address {
		return nil, 0
	}
	return m.allocations[i], i
}

func (m *memory) free(address uintptr) *allocation {
	a, i := m.holding(address)
	if a == nil || a.start != address {
		panic(badHandle(address))
	}
	m.allocations = slices.Delete(m.allocations, i, i+1)
	return a
}

// bytesAt returns memory of the host or the device, for work that is now being done.
func (d *Driver) bytesAt(address, size uintptr) []byte {
	if address < firstAddress {
		return sliceAt[byte](address, size)
	}
	a, _ := d.memory.holding(address)
	if a == nil || address+size > a.start+a.size {
		d.misuse("%d bytes at %#x are used, but are not allocated", size, address)
		return make([]byte, size)
	}
	if a.data == nil {
		a.data = bytes.Repeat([]byte{a.filler}, int(a.size))
	}
	return a.data[address-a.start:][:size]
}

// AllocateForeign returns device memory as another library would get it.
func (d *Driver) AllocateForeign(bytes int) uint64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	a := d.memory.allocate(uintptr(bytes), 0)
	a.foreign = true
	return uint64(a.start)
}

// ReallocateForeign frees such memory and allocates it again at the same address.
func (d *Driver) ReallocateForeign(address uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	a, _ := d.memory.holding(uintptr(address))
	d.memory.lastID++
	a.id = d.memory.lastID
}

func (d *Driver) memoryInfo(a args) Result {
	give(a[0], max(d.config.Memory-d.config.Reclaimable-d.memory.claimed, 0))
	return give(a[1], d.config.Memory)
}

func (d *Driver) allocPlain(a args) Result {
	if !d.claim(int64(a[1])) {
		return OutOfMemory
	}
	return give(a[0], d.memory.allocate(a[1], 0).start)
}

func (d *Driver) freePlain(a args) Result {
	d.awaitVacancy()
	d.memory.claimed -= int64(d.memory.free(a[0]).size)
	return Success
}

func (d *Driver) createPool(a args) Result {
	if d.attribute(driver.HasMemoryPools) == 0 {
		return NotSupported
	}
	return give(a[0], d.add(new(pool)))
}

func (d *Driver) destroyPool(a args) Result {
	d.trimPool(a)
	return destroy[*pool](d, a)
}

// poolAttribute knows only the bytes that are reserved.
func (d *Driver) poolAttribute(a args) Result { return give(a[2], find[*pool](d, a[0]).reserved) }

func (d *Driver) trimPool(a args) Result {
	p := find[*pool](d, a[0])
	d.memory.claimed -= p.reserved - p.used
	p.reserved = p.used
	return Success
}

func (d *Driver) allocFromPool(a args) Result {
	p := find[*pool](d, a[2])
	size := int64(a[1])
	more := max(p.used+size-p.reserved, 0)
	if !d.claim(more) {
		return OutOfMemory
	}
	p.reserved += more
	p.used += size
	return give(a[0], d.memory.allocate(a[1], a[2]).start)
}

func (d *Driver) freeToPool(a args) Result {
	freed := d.memory.free(a[0])
	find[*pool](d, freed.pool).used -= int64(freed.size)
	return Success
}

func (d *Driver) allocHost(a args) Result {
	words := make([]uint64, (a[1]+7)/8)
	address := uintptr(unsafe.Pointer(&words[0]))
	d.objects[address] = &hostMemory{unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), a[1])}
	return give(a[0], &words[0])
}

func (d *Driver) register(a args) Result {
	if d.attribute(driver.HasHostRegistration) == 0 {
		return NotSupported
	}
	d.objects[a[0]] = &hostMemory{sliceAt[byte](a[0], a[1])}
	return Success
}

func (d *Driver) copyMemory(a args) Result {
	dst, src, size := a[0], a[1], a[2]
	find[*stream](d, a[3]).enqueue(func() {
		d.checkCleared("a copy", dst, src)
		copy(d.bytesAt(dst, size), d.bytesAt(src, size))
	})
	return Success
}

func (d *Driver) setMemory(a args) Result {
	address, value, size := a[0], byte(a[1]), a[2]
	target, _ := d.memory.holding(address)
	if target == nil {
		return InvalidValue
	}
	target.clearing++
	find[*stream](d, a[3]).enqueue(func() {
		target.clearing--
		if size == target.size {
			target.filler = value
			target.data = nil
		} else {
			copy(d.bytesAt(address, size), bytes.Repeat([]byte{value}, int(size)))
		}
	})
	return Success
}

// checkCleared notes a misuse if any of some words is the address of memory that another stream has yet to clear.
func (d *Driver) checkCleared(user string, words ...uintptr) {
	for _, word := range words {
		if a, _ := d.memory.holding(word); a != nil && a.clearing > 0 {
			d.misuse("%s uses memory without waiting for it to be cleared", user)
		}
	}
}

// pointerAttributes gives zeros for an address that it does not know, as the real one does.
func (d *Driver) pointerAttributes(a args) Result {
	const (
		memoryType = 2
		bufferID   = 7
		rangeStart = 11
		rangeSize  = 12
		poolHandle = 17

		deviceMemory = 2
	)
	found, _ := d.memory.holding(a[3])
	if found == nil {
		return Success
	}
	values := map[int32]uintptr{memoryType: deviceMemory, bufferID: uintptr(found.id), rangeStart: found.start, rangeSize: found.size, poolHandle: found.pool}
	for i, attribute := range sliceAt[int32](a[1], a[0]) {
		give(sliceAt[uintptr](a[2], a[0])[i], values[attribute])
	}
	return Success
}

package cuda

// This file gets device memory from the driver, in one of two ways.

import (
	"errors"
	"sync"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
)

// An allocator keeps the memory that is freed for later allocations, until it is trimmed.
type allocator interface {
	// alloc returns memory that is valid from this point of the service stream.
	alloc(bytes int) (uint64, error)
	// free never waits for the GPU.
	free(address uint64) error
	// reserved returns the bytes held, in use or not.
	reserved() (int64, error)
	// owns reports whether an allocation came from here.
	owns(a driver.Allocation) bool
	// needsTrim reports whether it keeps so many freed blocks that it should be trimmed.
	needsTrim() bool

	// The rest need the service stream to be idle and loops to be paused.

	// trim gives the freed memory back to the driver.
	trim() error
	// close needs all memory to have been freed.
	close() error
}

func (d *Device) newAllocator() (allocator, error) {
	if !d.features.Pools {
		return newPlainAllocator(d.ctx), nil
	}
	pool, err := d.ctx.NewPool()
	return &poolAllocator{ctx: d.ctx, pool: pool, service: d.service}, err
}

// A poolAllocator is the driver's own stream-ordered allocator.
type poolAllocator struct {
	ctx     *driver.Context
	pool    driver.Pool
	service driver.Stream
}

func (p *poolAllocator) alloc(bytes int) (uint64, error) {
	return p.ctx.Alloc(p.pool, bytes, p.service)
}
func (p *poolAllocator) free(address uint64) error     { return p.ctx.Free(address, p.service) }
func (p *poolAllocator) reserved() (int64, error)      { return p.ctx.Reserved(p.pool) }
func (p *poolAllocator) owns(a driver.Allocation) bool { return a.Pool == p.pool }
func (p *poolAllocator) needsTrim() bool               { return false }
func (p *poolAllocator) trim() error                   { return p.ctx.Trim(p.pool) }
func (p *poolAllocator) close() error                  { return p.ctx.DestroyPool(p.pool) }

// maxSpareBlocks is how many freed blocks a plainAllocator may keep.
const maxSpareBlocks = 256

// A plainAllocator serves a GPU that has no pools. The driver frees plain memory
// only once the whole GPU is idle, so freed blocks wait for a request of their size,
// or to be given back together.
type plainAllocator struct {
	ctx *driver.Context

	mu          sync.Mutex
	sizes       map[uint64]int   // of every block, by address
	spare       map[int][]uint64 // the addresses of the freed ones, by size
	spareBlocks int              // how many addresses spare has
	bytes       int64            // of all the blocks
}

func newPlainAllocator(ctx *driver.Context) *plainAllocator {
	return &plainAllocator{ctx: ctx, sizes: map[uint64]int{}, spare: map[int][]uint64{}}
}

func (p *plainAllocator) alloc(bytes int) (uint64, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if spare := p.spare[bytes]; len(spare) > 0 {
		last := len(spare) - 1
		p.spare[bytes] = spare[:last]
		if last == 0 {
			delete(p.spare, bytes)
		}
		p.spareBlocks--
		return spare[last], nil
	}
	address, err := p.ctx.AllocPlain(bytes)
	if err != nil {
		return 0, err
	}
	p.sizes[address] = bytes
	p.bytes += int64(bytes)
	return address, nil
}

func (p *plainAllocator) free(address uint64) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	size := p.sizes[address]
	p.spare[size] = append(p.spare[size], address)
	p.spareBlocks++
	return nil
}

func (p *plainAllocator) reserved() (int64, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.bytes, nil
}

func (p *plainAllocator) owns(a driver.Allocation) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sizes[a.Start] != 0
}

func (p *plainAllocator) needsTrim() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.spareBlocks > maxSpareBlocks
}

func (p *plainAllocator) trim() (err error) {
	for _, address := range p.takeSpare() {
		err = errors.Join(err, p.ctx.FreePlain(address))
	}
	return err
}

// takeSpare forgets the freed blocks and returns their addresses.
func (p *plainAllocator) takeSpare() (taken []uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for size, addresses := range p.spare {
		for _, address := range addresses {
			delete(p.sizes, address)
			p.bytes -= int64(size)
		}
		taken = append(taken, addresses...)
	}
	clear(p.spare)
	p.spareBlocks = 0
	return taken
}

func (p *plainAllocator) close() error { return p.trim() }

package cuda

// This file keeps the constant tables of kernels in device memory.
//
// A device has one copy of each, however many kernels and variants read it. A module holds its
// tables from when it is loaded until it is unloaded, so they last for as long as any launch
// or graph can use it (module.go), and a launch does nothing for them but pass their addresses.

import (
	"fmt"
	"sync"

	"github.com/braid-gpu/braid/internal/plan"
)

// A table is the copy of some constant bytes on the device.
type table struct {
	data    string
	holders int // the modules that are loaded or being loaded; the cache's lock guards it

	// upload makes the copy when it is first called. Every call waits for that, and has its result.
	upload func() (plan.Memory, error)
}

// A tableCache has the tables that the modules of one device hold. The zero value is empty.
type tableCache struct {
	mu     sync.Mutex
	byData map[string]*table
}

// holdTables returns the tables with some contents, which the caller must drop, and their addresses.
func (d *Device) holdTables(contents []string) (tables []*table, addresses []uint64, err error) {
	for _, data := range contents {
		t := d.holdTable(data)
		tables = append(tables, t)
		// The cache is not locked here, since making room for a table can unload modules.
		memory, err := t.upload()
		if err != nil {
			d.dropTables(tables)
			return nil, nil, fmt.Errorf("a constant table of %d bytes: %w", len(data), err)
		}
		addresses = append(addresses, memory.Device)
	}
	return tables, addresses, nil
}

// holdTable returns the table with some contents, which may be yet to be uploaded.
func (d *Device) holdTable(data string) *table {
	c := &d.tables
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byData == nil {
		c.byData = map[string]*table{}
	}
	t := c.byData[data]
	if t == nil {
		t = &table{data: data, upload: sync.OnceValues(func() (plan.Memory, error) { return d.uploadTable(data) })}
		c.byData[data] = t
	}
	t.holders++
	return t
}

// uploadTable returns new device memory that holds some bytes.
func (d *Device) uploadTable(data string) (plan.Memory, error) {
	memory, err := d.allocZeroed(len(data))
	if err != nil {
		return plan.Memory{}, err
	}
	if err := d.copyThroughBuffers(pageableCopy{address: memory.Device, slice: []byte(data), stream: d.service}); err != nil {
		d.Free(memory)
		return plan.Memory{}, err
	}
	return memory, nil
}

// dropTables undoes holdTables, and frees the tables that nothing holds any more. It may be called while loops are paused.
func (d *Device) dropTables(tables []*table) {
	for _, t := range tables {
		if wasLast := d.tables.drop(t); wasLast {
			memory, _ := t.upload() // one that failed has no memory
			d.resources.release(memory.Ticket)
		}
	}
}

// drop forgets a holder of a table, and reports whether that was the last.
func (c *tableCache) drop(t *table) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	t.holders--
	if t.holders > 0 {
		return false
	}
	delete(c.byData, t.data)
	return true
}

// reset forgets every table, once the device has released their memory.
func (c *tableCache) reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byData = nil
}

package cuda

// This file compiles variants of kernels, and keeps those that were used last.
//
// A module cannot be unloaded while anything needs it:
//
//   - A program holds its modules until its graph is destroyed.
//   - A queue holds a module while it launches it, and one that prints until the lines are read.
//   - Launches that are under way hold nothing, which keeps them cheap. Instead
//     the GPU's work is waited for before anything is unloaded.
//   - A fault that has not been read names its module in a mailbox, where it is looked for.

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/plan"
)

const (
	// maxIdleModules is how many modules that nothing holds a device keeps.
	maxIdleModules = 512
	// evictionBatch is how many more than needed go at once, since each eviction waits for the GPU.
	evictionBatch = 32
)

// A module is a loaded variant.
type module struct {
	key      moduleKey
	codes    []*plan.Code // by stage
	id       uint64       // how its faults and printed lines name it
	ticket   int
	function driver.Function
	words    []ptx.Word
	sites    []ptx.Site
	mayFault bool // it has a check that could not be proved
	prints   bool

	holders atomic.Int64  // far below zero once it is evicted
	usedAt  atomic.Uint64 // the cache's count of loads when it was last held
}

const evicted = math.MinInt64 / 2

// drop undoes [moduleCache.hold].
func (m *module) drop() { m.holders.Add(-1) }

func (m *module) isEvicted() bool { return m.holders.Load() < 0 }

// A moduleKey is a kernel and its variant, or the key of a compound.
type moduleKey struct {
	code plan.CodeID
	variant
	compound string
}

type moduleCache struct {
	loaded    atomic.Uint64 // counts the loads, and so serves as a clock
	evictions atomic.Uint64 // counts the batches, so that encoders can tell when to tidy up

	mu          sync.Mutex
	repertoires map[plan.CodeID]*repertoire
	loads       map[moduleKey]func() (*module, error)
	byID        map[uint64]*module // those that are loaded, even if evicted
	lastID      uint32             // a printed line has 32 bits for it
}

func (c *moduleCache) init() {
	c.repertoires = map[plan.CodeID]*repertoire{}
	c.loads = map[moduleKey]func() (*module, error){}
	c.byID = map[uint64]*module{}
}

func (c *moduleCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.init()
}

// hold keeps a module loaded until it is dropped. It reports false if the module has been evicted.
func (c *moduleCache) hold(m *module) bool {
	if m.holders.Add(1) < 0 {
		return false
	}
	if now := c.loaded.Load(); m.usedAt.Load() != now {
		m.usedAt.Store(now)
	}
	return true
}

func (c *moduleCache) repertoire(code plan.CodeID) *repertoire {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.repertoires[code] == nil {
		c.repertoires[code] = new(repertoire)
	}
	return c.repertoires[code]
}

// An emitFunc writes a module's PTX, and returns the kernel of each of its stages.
type emitFunc func() (*ptx.Module, []*plan.Code)

// module returns a variant, compiling it unless that has been done or is under way. The caller must drop it.
func (d *Device) module(key moduleKey, emit emitFunc) (*module, error) {
	for {
		m, err := d.loader(key, emit)()
		if err != nil {
			return nil, err
		}
		if d.modules.hold(m) {
			return m, nil
		}
	}
}

// loader returns the function through which all who want a variant share one load of it.
func (d *Device) loader(key moduleKey, emit emitFunc) func() (*module, error) {
	c := &d.modules
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.loads[key] == nil {
		c.loads[key] = sync.OnceValues(func() (*module, error) {
			m, err := d.loadVariant(key, emit)
			if err != nil { // memory may have been short, so let the next launch try again
				c.forget(key)
			}
			return m, err
		})
	}
	return c.loads[key]
}

func (c *moduleCache) forget(key moduleKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.loads, key)
	delete(c.repertoires, key.code)
}

func (d *Device) loadVariant(key moduleKey, emit emitFunc) (*module, error) {
	source, codes := emit()
	functions, ticket, err := d.load(source.Text, source.Entry)
	if err != nil {
		return nil, err
	}
	m := &module{key: key, codes: codes, ticket: ticket, function: functions[source.Entry], words: source.Words, sites: source.Sites}
	for _, site := range m.sites {
		if site.Op == ir.Print {
			m.prints = true
		} else {
			m.mayFault = true
		}
	}
	d.evictModules()
	d.modules.add(m)
	return m, nil
}

// add gives a module an ID that no other has.
func (c *moduleCache) add(m *module) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for m.id == 0 || c.byID[m.id] != nil {
		c.lastID++
		m.id = uint64(c.lastID)
	}
	c.byID[m.id] = m
	m.usedAt.Store(c.loaded.Add(1))
}

func (d *Device) moduleByID(id uint64) *module {
	d.modules.mu.Lock()
	defer d.modules.mu.Unlock()
	return d.modules.byID[id]
}

// evictModules unloads the modules that were used longest ago, if too many are idle.
func (d *Device) evictModules() {
	victims := d.modules.evict()
	if len(victims) == 0 {
		return
	}
	d.owned.note(d.card.loops.pause(func() (err error) {
		faulted := map[uint64]bool{}
		for q := range d.queues {
			err = errors.Join(err, d.ctx.Sync(q.stream))
			faulted[atomic.LoadUint64(&q.mailbox.Module)] = true
		}
		for _, m := range victims {
			if !faulted[m.id] { // otherwise a later eviction tries again
				d.modules.remove(m)
				d.owned.release(m.ticket)
			}
		}
		return err
	}))
}

// evict makes sure that no one can hold the oldest idle modules again, if there are
// too many. It then returns all that are evicted and still loaded.
func (c *moduleCache) evict() (victims []*module) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.byID) < maxIdleModules {
		return nil
	}
	type candidate struct {
		*module
		age uint64 // which stays the same while they are sorted
	}
	var idle []candidate
	for _, m := range c.byID {
		if m.holders.Load() == 0 {
			idle = append(idle, candidate{m, m.usedAt.Load()})
		}
	}
	if len(idle) < maxIdleModules {
		return nil
	}
	slices.SortFunc(idle, func(a, b candidate) int { return cmp.Compare(a.age, b.age) })
	for _, m := range idle[:len(idle)-maxIdleModules+evictionBatch] {
		if m.holders.CompareAndSwap(0, evicted) {
			delete(c.loads, m.key)
		}
	}
	c.evictions.Add(1)

	remaining := map[plan.CodeID]bool{}
	for key := range c.loads {
		remaining[key.code] = true
	}
	maps.DeleteFunc(c.repertoires, func(code plan.CodeID, _ *repertoire) bool { return !remaining[code] })
	for _, m := range c.byID {
		if m.isEvicted() {
			victims = append(victims, m)
		}
	}
	return victims
}

func (c *moduleCache) remove(m *module) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byID, m.id)
}

package cuda

// This file bounds the module cache. A module goes in two steps: it is evicted, after which
// no one can hold it, and then it is unloaded, once the GPU has finished all that it was given.

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend/dispatch"
	"github.com/braid-gpu/braid/internal/plan"
)

const (
	// maxIdleModules is how many modules that nothing holds a device keeps.
	maxIdleModules = 512
	// evictionBatch is how many more than needed go at once, since each eviction waits for the GPU.
	evictionBatch = 32
)

// evictModules unloads the modules that were used longest ago, if too many are idle.
func (d *Device) evictModules() {
	evicted := d.modules.evict()
	if len(evicted) == 0 {
		return
	}
	err := d.card.loops.pause(func() error { return d.unload(evicted) })
	d.resources.keepError(err)
}

// unload waits for all queues, and unloads some evicted modules. Loops must be paused.
// A module that a mailbox names stays, as its fault may be unread; a later eviction tries again.
func (d *Device) unload(evicted []*module) (err error) {
	inMailbox := map[uint64]bool{} // by module ID
	for q := range d.queues {
		err = errors.Join(err, d.ctx.Sync(q.stream))
		inMailbox[atomic.LoadUint64(&q.mailbox.Module)] = true
	}
	for _, m := range evicted {
		if !inMailbox[m.id] {
			d.modules.remove(m)
			d.resources.release(m.ticket)
			d.dropTables(m.tables)
		}
	}
	return err
}

// evict makes sure that no one can hold the oldest idle modules again, if there are
// too many. It then returns all that are evicted and still loaded.
func (c *moduleCache) evict() []*module {
	c.mu.Lock()
	defer c.mu.Unlock()
	surplus := c.surplus()
	if len(surplus) == 0 {
		return nil
	}
	for _, m := range surplus {
		if m.holders.CompareAndSwap(0, evictedHolders) {
			delete(c.loaders, m.key)
		}
	}
	c.evictions.Add(1)
	c.forgetUnusedVariants()

	var evicted []*module
	for _, m := range c.byID {
		if m.isEvicted() {
			evicted = append(evicted, m)
		}
	}
	return evicted
}

// surplus returns the idle modules that should go, if any. The cache must be locked.
func (c *moduleCache) surplus() []*module {
	if len(c.byID) < maxIdleModules {
		return nil
	}
	var idle []*module
	usedAt := map[*module]uint64{} // a copy, which stays the same while they are sorted
	for _, m := range c.byID {
		if m.holders.Load() == 0 {
			idle = append(idle, m)
			usedAt[m] = m.usedAt.Load()
		}
	}
	if len(idle) < maxIdleModules {
		return nil
	}
	slices.SortFunc(idle, func(a, b *module) int { return cmp.Compare(usedAt[a], usedAt[b]) })
	return idle[:len(idle)-maxIdleModules+evictionBatch]
}

// forgetUnusedVariants forgets the kernels that have no module left. The cache must be locked.
func (c *moduleCache) forgetUnusedVariants() {
	hasModule := map[plan.CodeID]bool{}
	for key := range c.loaders {
		hasModule[key.Code] = true
	}
	maps.DeleteFunc(c.variants, func(code plan.CodeID, _ *dispatch.Variants) bool { return !hasModule[code] })
}

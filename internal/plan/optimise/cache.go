package optimise

// This file keeps the fused kernels of a device, so that planning the same work
// again gives the same code, which the back end has already compiled.

import (
	"container/list"
	"sync"

	"github.com/braid-gpu/braid/internal/plan"
)

// CacheSize is the most kernels that a Cache holds. One of a dozen small parts takes about 10 KiB.
const CacheSize = 256

// A Cache holds the fused kernels that a device has asked for most recently. The zero Cache is empty.
//
// Eviction only forgets a kernel: the plans that have it go on using it. If it is
// asked for again it is made again, as a code with a new [plan.CodeID].
type Cache struct {
	mu     sync.Mutex
	byKey  map[string]*list.Element
	recent list.List // of cachedCode, the most recently used first
}

type cachedCode struct {
	key  string
	code *plan.Code
}

// Clear forgets every kernel.
func (c *Cache) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byKey = nil
	c.recent.Init()
}

// get returns the code for a key. If there is none it calls build, without holding up other plans.
func (c *Cache) get(key string, build func() *plan.Code) *plan.Code {
	c.mu.Lock()
	code := c.touch(key)
	c.mu.Unlock()
	if code != nil {
		return code
	}
	return c.add(key, build())
}

// touch returns the code for a key, or nil, and makes it the most recently used. The caller holds mu.
func (c *Cache) touch(key string) *plan.Code {
	element := c.byKey[key]
	if element == nil {
		return nil
	}
	c.recent.MoveToFront(element)
	return element.Value.(cachedCode).code
}

// add keeps a code and returns it, unless another goroutine has added one for the key meanwhile.
func (c *Cache) add(key string, code *plan.Code) *plan.Code {
	c.mu.Lock()
	defer c.mu.Unlock()
	if earlier := c.touch(key); earlier != nil {
		return earlier
	}
	if c.byKey == nil {
		c.byKey = map[string]*list.Element{}
	}
	c.byKey[key] = c.recent.PushFront(cachedCode{key, code})
	if c.recent.Len() > CacheSize {
		oldest := c.recent.Remove(c.recent.Back()).(cachedCode)
		delete(c.byKey, oldest.key)
	}
	return code
}

package optimise

// This file keeps the fused kernels of a device, so that planning the same work
// again gives the same code, which the back end has already compiled.

import (
	"container/list"
	"sync"

	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/plan/blocking"
)

// CacheSize is the most kernels that a Cache holds. One of a dozen small parts takes about 10 KiB.
const CacheSize = 256

// A Cache holds the fused kernels that a device has asked for most recently. The zero Cache is empty.
//
// Eviction only forgets a kernel: the plans that have it go on using it. If it is
// asked for again it is made again, as a code with a new [plan.CodeID].
type Cache struct {
	codes recent[plan.Code]
	// verdicts spares a loop that is submitted again and again the search for its tiling.
	verdicts recent[blocking.Verdict]
}

// Clear forgets everything.
func (c *Cache) Clear() {
	c.codes.clear()
	c.verdicts.clear()
}

// get returns the code for a key. If there is none it calls build.
func (c *Cache) get(key string, build func() *plan.Code) *plan.Code { return c.codes.get(key, build) }

// A recent holds the CacheSize values that have been asked for most recently. The zero value is empty.
type recent[T any] struct {
	mu      sync.Mutex
	byKey   map[string]*list.Element
	entries list.List // of entry[T], the most recently used first
}

type entry[T any] struct {
	key   string
	value *T
}

func (r *recent[T]) clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.byKey = nil
	r.entries.Init()
}

// get returns the value for a key. If there is none it calls build, without holding up other plans.
func (r *recent[T]) get(key string, build func() *T) *T {
	r.mu.Lock()
	value := r.touch(key)
	r.mu.Unlock()
	if value != nil {
		return value
	}
	return r.add(key, build())
}

// touch returns the value for a key, or nil, and makes it the most recently used. The caller holds mu.
func (r *recent[T]) touch(key string) *T {
	element := r.byKey[key]
	if element == nil {
		return nil
	}
	r.entries.MoveToFront(element)
	return element.Value.(entry[T]).value
}

// add keeps a value and returns it, unless another goroutine has added one for the key meanwhile.
func (r *recent[T]) add(key string, value *T) *T {
	r.mu.Lock()
	defer r.mu.Unlock()
	if earlier := r.touch(key); earlier != nil {
		return earlier
	}
	if r.byKey == nil {
		r.byKey = map[string]*list.Element{}
	}
	r.byKey[key] = r.entries.PushFront(entry[T]{key, value})
	if r.entries.Len() > CacheSize {
		oldest := r.entries.Remove(r.entries.Back()).(entry[T])
		delete(r.byKey, oldest.key)
	}
	return value
}

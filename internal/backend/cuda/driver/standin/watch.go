//go:build linux

package standin

// This file lets a test see what a kernel would find in device memory.

// A Sight is what a kernel can reach through its argument, at the moment when it would run.
type Sight struct {
	Kernel string
	// Memory has the bytes from each word that is an address on the device to the end of its allocation.
	Memory map[uint64][]byte
}

// Watch has a function called for each launch that is carried out. It must neither call the driver nor keep the bytes.
func (d *Driver) Watch(watcher func(Sight)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.watcher = watcher
}

func (d *Driver) showToWatcher(l Launch) {
	if d.watcher == nil {
		return
	}
	sight := Sight{Kernel: l.Kernel, Memory: map[uint64][]byte{}}
	for _, word := range l.words {
		if a, _ := d.memory.holding(word); a != nil {
			sight.Memory[uint64(word)] = d.bytesAt(word, a.start+a.size-word)
		}
	}
	d.watcher(sight)
}

package stream

// A ring is a queue of items that grows as needed. The zero ring is empty.
type ring struct {
	items []item // whose length is zero or a power of two
	head  int    // the index of the oldest
	len   int
}

// at returns the item that has so many before it.
func (r *ring) at(i int) *item { return &r.items[(r.head+i)&(len(r.items)-1)] }

func (r *ring) oldest() *item { return r.at(0) }

func (r *ring) newest() *item { return r.at(r.len - 1) }

// push adds a copy of an item.
func (r *ring) push(it *item) {
	if r.len == len(r.items) {
		r.grow()
	}
	*r.at(r.len) = *it
	r.len++
}

// grow doubles a ring that is full.
func (r *ring) grow() {
	larger := make([]item, max(2*r.len, 8))
	moved := copy(larger, r.items[r.head:])
	copy(larger[moved:], r.items[:r.head])
	r.items = larger
	r.head = 0
}

// popTo moves the oldest item to the end of a list.
func (r *ring) popTo(list []item) []item {
	list = append(list, *r.oldest())
	r.dropOldest()
	return list
}

func (r *ring) dropOldest() {
	*r.oldest() = item{}
	r.head = (r.head + 1) & (len(r.items) - 1)
	r.len--
}

func (r *ring) dropNewest() {
	*r.newest() = item{}
	r.len--
}

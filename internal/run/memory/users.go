package memory

// This file keeps, for each array that any stream or flow may use, a list of those that have
// been given work on it. The list only says which clients to ask for their precedents, so it
// has no elements and no pointers, and costs a submission very little.

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
)

// users is what one allocation knows of the work on it.
type users struct {
	readers userList // clients whose work only reads the array
	writers userList // clients whose work may write it

	mu      sync.Mutex // guards spoiled and the maps of both lists; taken before the registry's mutex
	spoiled []spoiledBox
}

// A userList holds, for some clients, a position that their work on an array does not go beyond.
// Its methods need the mutex of its users.
type userList struct {
	positions map[client.ID]int
	pruneAt   int // the number of entries beyond which to remove those whose work has ended

	// latest is the stamp of the entry that was set last, or 0. Positions are rounded
	// up, so most submissions find their own stamp here and need not take the lock.
	latest atomic.Uint64
}

// positionsPerStamp is how many positions in a row share a stamp. A userList rounds each up to the last of those.
const positionsPerStamp = 64

// stampOf returns one word for a client and a rounded position.
func stampOf(id client.ID, position int) uint64 {
	return uint64(id)<<32 | uint64(uint32(position/positionsPerStamp))
}

// sharedUsers returns the users of an operand's array, or nil if only one flow can use
// the array or the operand touches none of its elements.
func sharedUsers(op *plan.Operand) *users {
	a := Of(op.View.Buffer)
	if a.owner != client.None || op.Access == 0 {
		return nil
	}
	return &a.users
}

// NoteUser says that an active client's work at a position has some operands.
func (m *Manager) NoteUser(id client.ID, position int, operands []plan.Operand) {
	stamp := stampOf(id, position)
	mayMend := m.anySpoiled.Load()
	for i := range operands {
		op := &operands[i]
		u := sharedUsers(op)
		if u == nil {
			continue
		}
		list := &u.readers
		if client.Writes(op.Use) {
			list = &u.writers
		}
		if list.latest.Load() == stamp && !mayMend {
			continue
		}
		u.mu.Lock()
		list.add(m.clients, id, position)
		u.mend(op.Use)
		u.mu.Unlock()
	}
}

// OtherUsers returns the clients, apart from one, that may have unfinished work which
// conflicts with some operands.
func (m *Manager) OtherUsers(id client.ID, operands []plan.Operand) []client.Client {
	if m.clients.IsSole(id) {
		return nil
	}
	var found []client.Client
	for i := range operands {
		op := &operands[i]
		u := sharedUsers(op)
		if u == nil {
			continue
		}
		u.mu.Lock()
		found = u.writers.appendUnfinished(found, m.clients, id)
		if client.Writes(op.Use) {
			found = u.readers.appendUnfinished(found, m.clients, id)
		}
		u.mu.Unlock()
	}
	return found
}

func (l *userList) add(clients *client.Registry, id client.ID, position int) {
	if l.positions == nil {
		l.positions = map[client.ID]int{}
	}
	if len(l.positions) > l.pruneAt {
		l.appendUnfinished(nil, clients, client.None)
		l.pruneAt = 2*len(l.positions) + 4
	}
	roundedUp := position/positionsPerStamp*positionsPerStamp + positionsPerStamp - 1
	l.positions[id] = max(l.positions[id], roundedUp) // a stream's submitters can get here out of order
	l.latest.Store(stampOf(id, position))
}

// appendUnfinished adds the clients, except one, whose work on the array may be unfinished.
// It forgets those whose work has ended.
func (l *userList) appendUnfinished(found []client.Client, clients *client.Registry, except client.ID) []client.Client {
	for id, position := range l.positions {
		if id == except {
			continue
		}
		c := unfinishedAt(clients, id, position)
		if c == nil {
			// The client may just have become active and found its stamp. Looking again after clearing that is safe.
			l.latest.Store(0)
			c = unfinishedAt(clients, id, position)
		}
		if c == nil {
			delete(l.positions, id)
		} else if !slices.Contains(found, c) {
			found = append(found, c)
		}
	}
	return found
}

// unfinishedAt returns a client, or nil if its work up to a position has ended.
func unfinishedAt(clients *client.Registry, id client.ID, position int) client.Client {
	c := clients.Active(id)
	if c == nil || position < c.FirstUnfinished() {
		return nil
	}
	return c
}

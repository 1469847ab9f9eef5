package cpu

// This file keeps large arrays off the Go heap when address space is limited, as by
// ulimit -v. The heap never gives addresses back, and does not say whether those that
// it has spare are in one piece. After one large array had been closed, there would
// be no telling whether the next would fit or kill the process.

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// leastMapping is the size from which an array is worth two system calls.
const leastMapping = 1 << 20

func needsMapping(bytes int) bool { return bytes >= leastMapping && addressesAreLimited() }

// mappings is the memory that a device has straight from the system.
type mappings struct {
	mu         sync.Mutex
	byTicket   map[int][]byte
	lastTicket int
}

func (m *mappings) add(bytes int) (plan.Memory, error) {
	var (
		memory []byte
		mapErr error
	)
	err := WithRoom(bytes, func() {
		memory, mapErr = mapMemory(bytes)
		mapped.Add(int64(len(memory)))
	})
	if mapErr != nil {
		mapErr = fmt.Errorf("%w: %w", errs.ErrOutOfMemory, mapErr)
	}
	if err := cmp.Or(err, mapErr); err != nil {
		return plan.Memory{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byTicket == nil {
		m.byTicket = map[int][]byte{}
	}
	m.lastTicket++
	m.byTicket[m.lastTicket] = memory
	return plan.Memory{Host: memory, Ticket: m.lastTicket}, nil
}

func (m *mappings) remove(ticket int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.release(ticket)
}

func (m *mappings) removeAll() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for ticket := range m.byTicket {
		m.release(ticket)
	}
}

// release unmaps the memory of a ticket. The caller must hold the lock.
func (m *mappings) release(ticket int) {
	if memory, ok := m.byTicket[ticket]; ok {
		unmapMemory(memory)
		mapped.Add(-int64(len(memory)))
		delete(m.byTicket, ticket)
	}
}

// probeAddresses returns an error unless the system would give the process so many more bytes.
func probeAddresses(bytes int) error {
	memory, err := mapMemory(bytes)
	if err == nil {
		unmapMemory(memory)
	}
	return err
}

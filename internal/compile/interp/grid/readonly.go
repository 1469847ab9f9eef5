package grid

// This file checks that a launch never writes a byte that it also reads with the order ReadOnly,
// whichever comes first. A GPU would give such a read a stale value now and then.

import "github.com/braid-gpu/braid/internal/compile/ir"

// A line is an aligned stretch of memory, as wide as the widest access, so that no access is in two.
const lineBytes = ir.VectorBytes

// A byteSet has a bit for each of some bytes of a line.
type byteSet uint16

func bytesOfAccess(address uint64, size uint8) byteSet {
	return (byteSet(1)<<size - 1) << (address % lineBytes)
}

// A use says what a launch has done to the bytes of a line.
type use struct{ readAsReadOnly, written byteSet }

const linesPerPage = 256

// A usePage has the uses of neighbouring lines. A small launch on a large array needs few pages.
type usePage [linesPerPage]use

func (s *segment) useAt(address uint64) *use {
	if s.uses == nil {
		lines := len(s.Bytes)/lineBytes + 2 // the first and the last may be partial
		s.uses = make([]*usePage, lines/linesPerPage+1)
	}
	line := address/lineBytes - s.Address/lineBytes
	page := &s.uses[line/linesPerPage]
	if *page == nil {
		*page = new(usePage)
	}
	return &(*page)[line%linesPerPage]
}

func (m *machine) checkReadOnly(t *thread, in *instruction, s *segment, address uint64) {
	writes := in.opcode != opRead
	if !writes && in.value.Memory.Order != ir.ReadOnly {
		return
	}
	u := s.useAt(address)
	if writes {
		u.written |= bytesOfAccess(address, in.size)
	} else {
		u.readAsReadOnly |= bytesOfAccess(address, in.size)
	}
	if u.written&u.readAsReadOnly != 0 {
		m.fail(t, ErrNotReadOnly, "%d bytes at %#x", in.size, address)
	}
}

package grid

// This file runs the accesses to a word of which only a part is the kernel's business; see [ir.Memory].
//
// Only that part is checked and touched. The rest of the word is garbage that changes now and
// then, as if other threads were storing there, and a Modify must leave it as it found it.

import "github.com/braid-gpu/braid/internal/compile/ir"

// partOfWord returns the first bit of a part at some address, and the bits that it takes up in its word.
func partOfWord(address uint64, size uint8) (firstBit, mask uint64) {
	firstBit = 8 * (address % uint64(ir.U32.Size()))
	return firstBit, (1<<(8*size) - 1) << firstBit
}

// found returns what a Read or Modify of one scalar finds in the bytes at an address.
func (m *machine) found(in *instruction, address uint64, bytes []byte) uint64 {
	if in.value.Memory.Part == 0 {
		return in.canonical(m.load(bytes))
	}
	const accessesPerChange = 8
	neighbours := (m.Seed + address) * 0x9e3779b97f4a7c15 >> 32
	if m.random.IntN(accessesPerChange) == 0 {
		neighbours = uint64(m.random.Uint32())
	}
	firstBit, mask := partOfWord(address, in.size)
	return neighbours&^mask | m.load(bytes)<<firstBit
}

// partToStore returns the part of a word that a Modify has changed from old.
func (m *machine) partToStore(t *thread, in *instruction, address, old, modified uint64) uint64 {
	firstBit, mask := partOfWord(address, in.size)
	if (old^modified)&^mask != 0 {
		m.fail(t, ErrOutOfBounds, "it changes the neighbours of %d bytes at %#x", in.size, address)
	}
	return modified >> firstBit
}

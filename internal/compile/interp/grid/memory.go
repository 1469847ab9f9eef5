package grid

// This file reads and writes memory, and checks each address.

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/interp"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A variable is the memory of one of the kernel's parameters: its argument, or some shared or local memory.
type variable struct {
	space ir.Space
	start int // within the block's shared memory, or the thread's local memory
	bytes int
}

// variableSpacing is how far apart the addresses of variables are, so that an access that misses one hits no other.
const variableSpacing = 1 << 20

func variableAddress(param int) uint64 { return uint64(param+1) * variableSpacing }

func (p *Program) layOutVariables(params []ir.Param) {
	for _, param := range params {
		v := variable{space: ir.SpaceOf(param.Role), bytes: (param.Size() + ir.VectorBytes - 1) &^ (ir.VectorBytes - 1)}
		switch v.space {
		case ir.ArgumentSpace:
			v.bytes = param.Size()
			p.argumentBytes = v.bytes
		case ir.SharedSpace:
			v.start = p.sharedBytes
			p.sharedBytes += v.bytes
		case ir.LocalSpace:
			v.start = p.localBytes
			p.localBytes += v.bytes
		}
		p.variables = append(p.variables, v)
	}
}

// A segment is a Segment, with what the launch has done to it so far.
type segment struct {
	Segment
	uses []*usePage // each is nil until it is needed
}

func (m *machine) mapMemory() {
	m.argument = make([]byte, 0, 8*len(m.Argument))
	for _, word := range m.Argument {
		m.argument = binary.LittleEndian.AppendUint64(m.argument, word)
	}
	m.segments = make([]segment, len(m.Memory))
	for i, s := range m.Memory {
		m.segments[i].Segment = s
	}
}

// addressOf returns the address that an instruction accesses, which must be a multiple of the size of the whole access.
func (m *machine) addressOf(t *thread, in *instruction) uint64 {
	address := t.registers[in.x] + in.value.Imm
	if in.value.Memory.Space == ir.SharedSpace {
		address = ir.U32.Canon(address)
	}
	if size := uint64(in.size) * uint64(scalarsOf(in.value)); address&(size-1) != 0 {
		m.fail(t, ErrMisaligned, "%d bytes at %#x", size, address)
	}
	return address
}

// locate returns the bytes of one scalar that an instruction is about to access, or nil if those are out of bounds.
func (m *machine) locate(t *thread, in *instruction, address uint64) []byte {
	size := uint64(in.size)
	space := in.value.Memory.Space
	if space != ir.GlobalSpace {
		bytes := m.locateInVariable(t, space, address, size)
		if m.races != nil && space == ir.SharedSpace && bytes != nil {
			m.checkForRace(t, in, address)
		}
		return bytes
	}
	s := m.segmentAt(address, size)
	if s == nil {
		return nil
	}
	m.checkReadOnly(t, in, s, address)
	if m.races != nil && !s.AllowsRaces {
		m.checkForRace(t, in, address)
	}
	return s.Bytes[address-s.Address:][:size]
}

func (m *machine) segmentAt(address, size uint64) *segment {
	for i := range m.segments {
		s := &m.segments[i]
		if isWithin(address-s.Address, size, len(s.Bytes)) {
			return s
		}
	}
	return nil
}

func (m *machine) locateInVariable(t *thread, space ir.Space, address, size uint64) []byte {
	param := address/variableSpacing - 1
	if param >= uint64(len(m.program.variables)) {
		return nil
	}
	v := m.program.variables[param]
	offset := address % variableSpacing
	if v.space != space || !isWithin(offset, size, v.bytes) {
		return nil
	}
	memory := m.argument
	switch space {
	case ir.SharedSpace:
		memory = t.block.shared
	case ir.LocalSpace:
		memory = t.local
	}
	return memory[v.start+int(offset):][:size]
}

// isWithin reports whether size bytes at an offset, which may have wrapped round, lie within some length.
func isWithin(offset, size uint64, length int) bool {
	return offset < uint64(length) && size <= uint64(length)-offset
}

func (m *machine) mustLocate(t *thread, in *instruction, address uint64) []byte {
	bytes := m.locate(t, in, address)
	if bytes == nil {
		m.fail(t, ErrOutOfBounds, "%d bytes at %#x", in.size, address)
	}
	return bytes
}

// atomics makes atomic accesses to global memory atomic for other launches too, which other goroutines may be running.
var atomics sync.Mutex

func needsLock(memory ir.Memory) bool {
	return memory.Space == ir.GlobalSpace && memory.Order.IsAtomic()
}

func (m *machine) read(t *thread, in *instruction) {
	address := m.addressOf(t, in)
	if in.value.Memory.Vector > 0 {
		m.readVector(t, in, address)
		return
	}
	bytes := m.mustLocate(t, in, address)
	if needsLock(in.value.Memory) {
		atomics.Lock()
		defer atomics.Unlock()
	}
	t.registers[in.result] = m.found(in, address, bytes)
}

// readVector touches only the scalars that the kernel extracts, since a read may have been widened to
// its neighbours. It may even reach past a segment, as a GPU's allocations are padded, and finds garbage there.
func (m *machine) readVector(t *thread, in *instruction, address uint64) {
	anyInBounds := in.used == 0
	for i := range register(in.value.Memory.Vector) {
		if in.used>>i&1 == 0 {
			continue
		}
		bytes := m.locate(t, in, address+uint64(i)*uint64(in.size))
		if bytes == nil {
			t.registers[in.result+i] = in.canonical(m.random.Uint64())
			continue
		}
		anyInBounds = true
		t.registers[in.result+i] = in.canonical(m.load(bytes))
	}
	if !anyInBounds {
		m.fail(t, ErrOutOfBounds, "a vector at %#x", address)
	}
}

func (m *machine) write(t *thread, in *instruction) {
	address := m.addressOf(t, in)
	if needsLock(in.value.Memory) {
		atomics.Lock()
		defer atomics.Unlock()
	}
	for _, arg := range in.args[1:] {
		store(m.mustLocate(t, in, address), t.registers[arg])
		address += uint64(in.size)
	}
}

func (m *machine) modify(t *thread, in *instruction) {
	v := in.value
	address := m.addressOf(t, in)
	bytes := m.mustLocate(t, in, address)
	if needsLock(v.Memory) {
		atomics.Lock()
		defer atomics.Unlock()
	}
	typ := v.Args[1].Type
	old := m.found(in, address, bytes)
	operands := [...]uint64{t.registers[in.y], t.registers[in.z]}
	modified := interp.Modified(v.Text, typ, old, operands[:])
	switch {
	case v.Text == "add" && typ == ir.F32 && v.Memory.Space == ir.GlobalSpace:
		modified = flushed(ir.Apply(ir.Add, typ, flushed(old), flushed(operands[0])))
	case v.Memory.Part > 0:
		modified = m.partToStore(t, in, address, old, modified)
	}
	store(bytes, modified)
	t.registers[in.result] = old
}

// flushed returns the bits of a float32, or those of a zero with its sign if it is subnormal.
func flushed(bits uint64) uint64 {
	const leastNormal = 0x1p-126
	if x := ir.F32.Float(bits); math.Abs(x) < leastNormal {
		return ir.F32.FromFloat(math.Copysign(0, x))
	}
	return bits
}

// load returns the bits of a scalar, given exactly its bytes.
func (m *machine) load(bytes []byte) uint64 {
	if m.LoadsAhead {
		return loadUnwatched(bytes)
	}
	switch len(bytes) {
	case 8:
		return binary.LittleEndian.Uint64(bytes)
	case 4:
		return uint64(binary.LittleEndian.Uint32(bytes))
	case 2:
		return uint64(binary.LittleEndian.Uint16(bytes))
	}
	return uint64(bytes[0])
}

// loadUnwatched is load, but hidden from Go's race detector.
//
//go:norace
func loadUnwatched(bytes []byte) (bits uint64) {
	for i, b := range bytes {
		bits |= uint64(b) << (8 * i)
	}
	return bits
}

// store is the inverse of load.
func store(bytes []byte, bits uint64) {
	switch len(bytes) {
	case 8:
		binary.LittleEndian.PutUint64(bytes, bits)
	case 4:
		binary.LittleEndian.PutUint32(bytes, uint32(bits))
	case 2:
		binary.LittleEndian.PutUint16(bytes, uint16(bits))
	default:
		bytes[0] = byte(bits)
	}
}

// garbage is random bytes to copy from, which is quicker than making new ones for every block.
var garbage = sync.OnceValue(func() []byte {
	bytes := make([]byte, 1<<16)
	_, _ = rand.NewChaCha8([32]byte{}).Read(bytes) // it cannot fail
	return bytes
})

func (m *machine) fillWithGarbage(memory []byte) {
	for len(memory) > 0 {
		source := garbage()
		copied := copy(memory, source[m.random.IntN(len(source)):])
		memory = memory[copied:]
	}
}

package cuda

// The driver takes an image without its length, and would read beyond the end of
// one that is cut short. This file checks that an image holds all that its headers say.

import (
	"bytes"
	"debug/elf"
	"encoding/binary"

	"github.com/braid-gpu/braid/internal/errs"
)

const fatbinMagic = "\x50\xed\x55\xba"

// checkImage returns an error unless an image is PTX text, or a whole cubin or fatbin.
func checkImage(image []byte) error {
	switch {
	case bytes.HasPrefix(image, []byte(elf.ELFMAG)):
		if !isWholeCubin(image) {
			return errs.Invalid("the image is an ELF file, but is not a cubin or is cut short at %d bytes", len(image))
		}
	case bytes.HasPrefix(image, []byte(fatbinMagic)):
		if !isWholeFatbin(image) {
			return errs.Invalid("the fatbin is cut short at %d bytes", len(image))
		}
	case !isPTX(image):
		return errs.Invalid("the image of %d bytes is not PTX, a cubin or a fatbin; for CUDA C++ use Compile", len(image))
	}
	return nil
}

// isPTX reports whether an image is text with a version directive. It may end in zeros, as a C string does.
func isPTX(image []byte) bool {
	text := bytes.TrimRight(image, "\x00")
	return bytes.Contains(text, []byte(".version")) && bytes.IndexByte(text, 0) < 0
}

// holds reports whether an image has so many bytes at an offset.
func holds(image []byte, offset, size uint64) bool {
	length := uint64(len(image))
	return offset <= length && size <= length-offset
}

func isWholeCubin(image []byte) bool {
	var header elf.Header64
	_, err := binary.Decode(image, binary.LittleEndian, &header)
	if err != nil || elf.Machine(header.Machine) != elf.EM_CUDA {
		return false
	}
	programTableBytes := uint64(header.Phnum) * uint64(header.Phentsize)
	sectionTableBytes := uint64(header.Shnum) * uint64(header.Shentsize)
	if !holds(image, header.Phoff, programTableBytes) || !holds(image, header.Shoff, sectionTableBytes) {
		return false
	}
	for i := range uint64(header.Shnum) {
		if !isWholeSection(image, header.Shoff+i*uint64(header.Shentsize)) {
			return false
		}
	}
	return true
}

// isWholeSection reports whether a cubin has a section's header at an offset, and any code or data that it names.
func isWholeSection(image []byte, offset uint64) bool {
	var section elf.Section64
	if _, err := binary.Decode(image[offset:], binary.LittleEndian, &section); err != nil {
		return false
	}
	return elf.SectionType(section.Type) != elf.SHT_PROGBITS || holds(image, section.Off, section.Size)
}

func isWholeFatbin(image []byte) bool {
	var header struct {
		Magic      uint32
		Version    uint16
		HeaderSize uint16
		Size       uint64 // of all that follows the header
	}
	_, err := binary.Decode(image, binary.LittleEndian, &header)
	return err == nil && holds(image, uint64(header.HeaderSize), header.Size)
}

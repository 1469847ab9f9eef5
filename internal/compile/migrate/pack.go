package migrate

// This file is for a kernel whose structs and arrays, passed by value, would be
// more than [ir.MaxValueBytes] when wide. The host narrows them for each op instead.

import "github.com/braid-gpu/braid/internal/compile/ir"

// A Packer narrows the values of one parameter.
type Packer struct{ layout *layout }

// packersFor returns nil if the wide values fit, and otherwise a packer for each value that grows.
func packersFor(params []ir.Param, layouts []*layout) []*Packer {
	const slotBytes = 16 // the limit counts each value as a multiple of this
	packers := make([]*Packer, len(params))
	wideBytes := 0
	for i, p := range params {
		if p.Role != ir.Scalar {
			continue
		}
		bytes := p.Bytes
		if l := layouts[i]; l != nil && l.wide > l.narrow {
			bytes = l.wide
			packers[i] = &Packer{l}
		}
		wideBytes += roundUp(bytes, slotBytes)
	}
	if wideBytes <= ir.MaxValueBytes {
		return nil
	}
	return packers
}

// Size returns the bytes of a narrow value.
func (p *Packer) Size() int { return p.layout.narrow }

// Pack writes the narrow form of a wide value.
func (p *Packer) Pack(narrow, wide []byte) { p.layout.pack(narrow, wide) }

func (l *layout) pack(narrow, wide []byte) {
	switch {
	case !l.changed || l.narrow == 0:
		copy(narrow, wide[:l.narrow])
	case l.element != nil:
		for i := range l.narrow / l.element.narrow {
			l.element.pack(narrow[i*l.element.narrow:], wide[i*l.element.wide:])
		}
	case l.fields != nil:
		for _, f := range l.fields {
			f.pack(narrow[f.narrowOffset:], wide[f.wideOffset:])
		}
	default:
		l.scalar.Encode(narrow, constantTotal(l.scalar, ir.U64.Decode(wide)))
	}
}

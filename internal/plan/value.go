package plan

import "unsafe"

// BytesOfValue returns the memory of a struct or an array that a launch passes by value. It must not be changed.
func (l *Launch) BytesOfValue(param int) []byte {
	firstWord := &l.Values[l.Args[param].Bits]
	return unsafe.Slice((*byte)(unsafe.Pointer(firstWord)), l.Code.IR.Params[param].Bytes)
}

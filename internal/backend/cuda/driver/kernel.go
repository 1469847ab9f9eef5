package driver

import (
	"runtime"
	"unsafe"
)

// A Launch describes a kernel whose one parameter is an array of words.
type Launch struct {
	Function    Function
	Grid, Block [3]uint32
	SharedBytes uint32
	Words       []uint64

	params **uint64 // the array of one pointer that the driver reads
	node   *kernelNodeParams
}

// paramArray returns heap memory, which the driver copies from before it returns.
func (l *Launch) paramArray() **uint64 {
	if l.params == nil {
		l.params = new(*uint64)
	}
	*l.params = &l.Words[0]
	return l.params
}

// Launch starts a kernel. It does not allocate when l is reused.
func (c *Context) Launch(l *Launch, s Stream) error {
	params := l.paramArray()
	err := c.onStream(cuLaunchKernel, uintptr(l.Function),
		uintptr(l.Grid[0]), uintptr(l.Grid[1]), uintptr(l.Grid[2]),
		uintptr(l.Block[0]), uintptr(l.Block[1]), uintptr(l.Block[2]),
		uintptr(l.SharedBytes), uintptr(s), uintptr(unsafe.Pointer(params)), 0)
	runtime.KeepAlive(params)
	return err
}

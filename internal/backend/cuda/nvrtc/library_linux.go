//go:build !nocuda

package nvrtc

import (
	"runtime"

	"github.com/ebitengine/purego"
)

func open(file string) (*library, error) {
	runtime.LockOSThread() // the loader keeps its message in the thread
	defer runtime.UnlockOSThread()
	handle, err := purego.Dlopen(file, purego.RTLD_NOW)
	if err != nil {
		return nil, err
	}
	l := new(library)
	purego.RegisterLibFunc(&l.create, handle, "nvrtcCreateProgram")
	purego.RegisterLibFunc(&l.compile, handle, "nvrtcCompileProgram")
	purego.RegisterLibFunc(&l.destroy, handle, "nvrtcDestroyProgram")
	purego.RegisterLibFunc(&l.logSize, handle, "nvrtcGetProgramLogSize")
	purego.RegisterLibFunc(&l.log, handle, "nvrtcGetProgramLog")
	purego.RegisterLibFunc(&l.cubinSize, handle, "nvrtcGetCUBINSize")
	purego.RegisterLibFunc(&l.cubin, handle, "nvrtcGetCUBIN")
	purego.RegisterLibFunc(&l.ptxSize, handle, "nvrtcGetPTXSize")
	purego.RegisterLibFunc(&l.ptx, handle, "nvrtcGetPTX")
	purego.RegisterLibFunc(&l.archCount, handle, "nvrtcGetNumSupportedArchs")
	purego.RegisterLibFunc(&l.archs, handle, "nvrtcGetSupportedArchs")
	purego.RegisterLibFunc(&l.errorString, handle, "nvrtcGetErrorString")
	return l, nil
}

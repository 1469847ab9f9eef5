//go:build linux

package standin

// A Result is a CUresult.
type Result int

// The results that the stand-in gives.
const (
	Success           Result = 0
	InvalidValue      Result = 1
	OutOfMemory       Result = 2
	NoDevice          Result = 100
	InvalidDevice     Result = 101
	InvalidContext    Result = 201
	InvalidPTX        Result = 218
	CompilerNotFound  Result = 221
	UnsupportedPTX    Result = 222
	InvalidHandle     Result = 400
	NotFound          Result = 500
	NotReady          Result = 600
	LaunchTimeout     Result = 702
	NotSupported      Result = 801
	CaptureForbidsIt  Result = 900
	ExecUpdateFailure Result = 910
)

var resultNames = map[Result]string{
	InvalidValue:      "CUDA_ERROR_INVALID_VALUE",
	OutOfMemory:       "CUDA_ERROR_OUT_OF_MEMORY",
	NoDevice:          "CUDA_ERROR_NO_DEVICE",
	InvalidDevice:     "CUDA_ERROR_INVALID_DEVICE",
	InvalidContext:    "CUDA_ERROR_INVALID_CONTEXT",
	InvalidPTX:        "CUDA_ERROR_INVALID_PTX",
	CompilerNotFound:  "CUDA_ERROR_JIT_COMPILER_NOT_FOUND",
	UnsupportedPTX:    "CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
	InvalidHandle:     "CUDA_ERROR_INVALID_HANDLE",
	NotFound:          "CUDA_ERROR_NOT_FOUND",
	NotReady:          "CUDA_ERROR_NOT_READY",
	LaunchTimeout:     "CUDA_ERROR_LAUNCH_TIMEOUT",
	NotSupported:      "CUDA_ERROR_NOT_SUPPORTED",
	CaptureForbidsIt:  "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED",
	ExecUpdateFailure: "CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE",
}

// errorName serves for the description too.
func (d *Driver) errorName(a args) Result {
	name, known := resultNames[Result(a[0])]
	if !known {
		return InvalidValue
	}
	return give(a[1], cString(name))
}

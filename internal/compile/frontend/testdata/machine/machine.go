// Package machine has kernels that would hold values of the machine that generates them.
package machine

import (
	"math"
	"math/bits"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

//braid:kernel
func system(x *bool) { *x = runtime.GOOS == "linux" } // want runtime.GOOS depends on the system or processor … parameter

const isARM = runtime.GOARCH == "arm64" // want runtime.GOARCH depends

//braid:kernel
func processor(x *bool) { *x = isARM }

//braid:kernel
func separator(x *byte) { *x = filepath.Separator } // want filepath.Separator depends

//braid:kernel
func number(x *int) { *x = int(syscall.EAGAIN) } // want syscall.EAGAIN depends

//braid:kernel
func layout(x []syscall.Timeval) { x[0].Usec++ } // want syscall.Timeval depends

//braid:kernel
func portable(x *int) { *x = math.MaxInt - bits.UintSize - int(time.Second) - int(time.March) }

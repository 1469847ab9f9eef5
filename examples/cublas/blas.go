package main

import (
	"fmt"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/cuda"
)

// blas is a cuBLAS handle and the functions of cublas_v2.h that are used. Each returns a status.
type blas struct {
	device *braid.Device
	handle uintptr

	create       func(handle *uintptr) int32
	destroy      func(handle uintptr) int32
	setStream    func(handle uintptr, s cuda.Stream) int32
	setWorkspace func(handle uintptr, workspace cuda.Pointer, bytes uintptr) int32
	dgemm        func(handle uintptr, transA, transB, m, n, k int32, alpha *float64,
		a cuda.Pointer, lda int32, b cuda.Pointer, ldb int32, beta *float64, c cuda.Pointer, ldc int32) int32
}

func check(call string, status int32) error {
	if status != 0 {
		return fmt.Errorf("%s failed with status %d", call, status)
	}
	return nil
}

func openBLAS(dev *braid.Device) (*blas, error) {
	major := dev.Info().Driver.Major
	if major == 0 {
		return nil, &braid.UnsupportedError{Feature: "cuBLAS", Needs: "an NVIDIA GPU", Found: "the CPU"}
	}
	b, file := &blas{device: dev}, fmt.Sprint("libcublas.so.", major)
	if err := b.load(file); err != nil {
		return nil, &braid.UnsupportedError{
			Feature: "this example",
			Needs:   "cuBLAS, from the CUDA toolkit or conda-forge's libcublas, with the folder of " + file + " in LD_LIBRARY_PATH",
			Found:   fmt.Sprintf("none (%v)", err),
		}
	}
	return b, cuda.Within(dev, func() error { return check("cublasCreate", b.create(&b.handle)) })
}

func (b *blas) Close() error {
	return cuda.Within(b.device, func() error { return check("cublasDestroy", b.destroy(b.handle)) })
}

// product returns the op that sets c to x·y. Each must be a whole array.
func (b *blas) product(c, x, y *braid.Array[float64]) braid.Op {
	rows, inner, cols := int32(x.Shape()[0]), int32(x.Shape()[1]), int32(y.Shape()[1])
	// Without a workspace cuBLAS would allocate one from the stream, which a loop's body cannot do.
	workspace := braid.Temp[byte](32 << 20).Named("workspace")
	return cuda.Call("cublasDgemm", func(s cuda.Stream, p []cuda.Pointer) error {
		if err := check("cublasSetStream", b.setStream(b.handle, s)); err != nil {
			return err
		}
		// Setting the stream resets the workspace, so this comes second.
		if err := check("cublasSetWorkspace", b.setWorkspace(b.handle, p[3], uintptr(workspace.Len()))); err != nil {
			return err
		}
		// cuBLAS is column-major, so it computes cᵀ = yᵀ·xᵀ.
		one, zero := 1.0, 0.0
		return check("cublasDgemm", b.dgemm(b.handle, 0, 0, cols, rows, inner, &one, p[2], cols, p[1], inner, &zero, p[0], cols))
	}, cuda.Overwrites(c), cuda.Reads(x), cuda.Reads(y), cuda.Writes(workspace))
}

package startup

// This file has two kernels of each kind. The program in testdata reaches only those whose names start with "used".

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

//go:generate go tool braid gen

// Used returns ops of the kernels that the program reaches.
func Used(x, y *braid.Array[float32]) braid.Op {
	r := x.Range()
	return braid.Seq(usedPlainOp(r, x), usedNumbersOp(r, x), usedTemplateOp(r, y, x), usedTableOp(r, y))
}

var weights = [2]float32{2, 3}

//braid:kernel
func usedPlain(i kernel.Index, x []float32) { x[i] += 1 }

//braid:kernel
func sparePlain(i kernel.Index, x []float32) { x[i] -= 1 }

//braid:kernel
func usedNumbers[T int | int64 | float32](i kernel.Index, x []T) { x[i] *= 2 }

//braid:kernel
func spareNumbers[T int | int64 | float32](i kernel.Index, x []T) { x[i] *= 3 }

//braid:kernel
func usedTemplate[T any](i kernel.Index, dst, src []T) { dst[i] = src[i] }

//braid:kernel
func spareTemplate[T any](i kernel.Index, dst, src []T) { dst[i] = src[int(weights[i%2])] }

//braid:kernel
func usedTable(i kernel.Index, x []float32) { x[i] *= weights[i%2] }

//braid:kernel
func spareTable(i kernel.Index, x []float32) { x[i] /= weights[i%2] }

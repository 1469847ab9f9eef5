package linalg

// This file transposes matrices.
//
// With an index for each element, either the loads or the stores walk down a column, and use a small part of
// each line of memory. That suits a matrix that fits in the cache. A larger one moves in tiles.

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

const (
	// A warp loads a row of a tile at once, and stores half a column. A tile of the largest elements fits in shared memory.
	tileRows = 2 * kernel.WarpSize
	tileCols = kernel.WarpSize
	// tileWarps is the number of warps in a block. Each thread then has eight loads in flight.
	tileWarps = 8

	// minTiledElements is the size of array below which a launch takes a GPU as long as the work.
	minTiledElements = 1 << 18
	// minTiledSide is the least extent of a matrix that fills enough of its tiles.
	minTiledSide = tileCols / 2
	// maxTiledBytes is the size of the largest element that gains by tiles. A larger one nearly fills a GPU's unit of transfer.
	maxTiledBytes = 16
)

// Transpose returns an op that sets dst[j][i] to src[i][j]. With three dimensions, it does so for each matrix of a batch.
//
// To transpose in place, pass an array twice, or reshaped as dst. The op then needs temporary memory for a copy of it.
func Transpose[T any](dst, src *braid.Array[T]) braid.Op {
	return transpose(dst, src).Named("linalg.Transpose")
}

func transpose[T any](dst, src *braid.Array[T]) braid.Op {
	if err := cmp.Or(checkStack("dst", dst), checkStack("src", src)); err != nil {
		return braid.Fail(err)
	}
	shape := src.Shape()
	slices.Reverse(shape[len(shape)-2:])
	if !slices.Equal(dst.Shape(), shape) {
		return library.Invalid("dst has shape %s, and the transpose of src has shape %s", library.ShapeOf(dst), describeShape(shape))
	}

	src, save := library.Apart(src, dst)
	dst, src = asStack(dst), asStack(src)
	planes, rows, cols := extentsOf(src)
	onCPU := transposeTileOp(indices(planes, library.CeilDiv(cols, tileCols), library.CeilDiv(rows, tileRows)), dst, src)
	if src.Len() < minTiledElements || min(rows, cols) < minTiledSide || reflect.TypeFor[T]().Size() > maxTiledBytes {
		return braid.Seq(save, library.ByDevice(transposeElementOp(dst.Range(), dst, src), onCPU))
	}
	return braid.Seq(save, library.ByDevice(transposeByBlocks(dst, src), onCPU))
}

// transposeByBlocks returns the op that gives each tile of a batch to a block of threads.
func transposeByBlocks[T any](dst, src *braid.Array[T]) braid.Op {
	planes, rows, cols := extentsOf(src)
	down, across := library.CeilDiv(rows, tileRows), library.CeilDiv(cols, tileCols)
	return transposeSharedOp(braid.Blocks(planes*down*across).Threads(kernel.WarpSize, tileWarps), dst, src, uint32(down), uint32(across))
}

//braid:kernel
func transposeElement[T any](plane, j, i kernel.Index, dst, src kernel.Vol[T]) {
	dst.Set(plane, j, i, src.At(plane, i, j))
}

// transposeTile moves a tile, whose lines all stay in a CPU's cache meanwhile.
//
//braid:kernel
func transposeTile[T any](plane, across, down kernel.Index, dst, src kernel.Vol[T]) {
	from, to := src.Plane(plane), dst.Plane(plane)
	top, left := down*tileRows, across*tileCols
	bottom, right := min(top+tileRows, from.Rows()), min(left+tileCols, from.Cols())
	for j := left; j < right; j++ {
		row := to.Row(j)
		for i := top; i < bottom; i++ {
			row[i] = from.At(i, j)
		}
	}
}

// transposeShared has a block load a tile by rows, and store it by columns. The spare column of
// the tile puts the elements of each column in different banks of shared memory.
//
// The blocks are numbered along X alone, since a grid can have few along Y and Z. A tile at an edge repeats
// the last row or column, because loads that need no branch can all be in flight at once.
//
//braid:kernel
func transposeShared[T any](t kernel.Thread, dst, src kernel.Vol[T], down, across uint32, tile *kernel.Shared[[tileRows][tileCols + 1]T]) {
	block, lane, warp := uint32(t.Block().X), t.Local().X, t.Local().Y
	plane := min(int(block/down/across), src.Planes()-1) // the bound spares the checks of the index
	top := int(block%down) * tileRows
	left := int(block/down%across) * tileCols
	for step := range tileRows / tileWarps {
		i := step*tileWarps + warp
		tile.Data[i][lane] = src.At(plane, min(top+i, src.Rows()-1), min(left+lane, src.Cols()-1))
	}
	t.Barrier()
	for step := range tileCols / tileWarps {
		for part := range tileRows / kernel.WarpSize {
			i, j := part*kernel.WarpSize+lane, step*tileWarps+warp
			v := tile.Data[i][j]
			if left+j < dst.Rows() && top+i < dst.Cols() {
				dst.Set(plane, left+j, top+i, v)
			}
		}
	}
}

package blocked

// These tests have loops that record cells or scalars as they go.

import (
	"fmt"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func recordCell(trace, a kernel.Mat[int], step *int, column, i, j int) {
	trace.Set(*step, column, a.At(i, j)-a.At(i, j+1))
}

//braid:kernel
func recordRow(j kernel.Index, trace, a kernel.Mat[int], step *int) { trace.Set(*step, j, a.At(12, j)) }

//braid:kernel
func recordFrames(i, j kernel.Index, movie kernel.Vol[int], a kernel.Mat[int], step *int) {
	if *step%5 == 0 {
		movie.Set(*step/5, i, j, a.At(i, j))
	}
}

// A sample is a struct, whose fields are stored one by one.
type sample struct{ step, value int }

// recordLatest writes each of its elements many times, so the order of its stores matters.
//
//braid:kernel
func recordLatest(ring []sample, a kernel.Mat[int], step *int) {
	ring[*step&3] = sample{*step, a.At(17, 31)}
}

// kickAndRecord stores to a cell, to a log and to a scalar.
//
//braid:kernel
func kickAndRecord(trace []int, a kernel.Mat[int], kicks *int) {
	a.Set(8, 8, a.At(8, 8)+*kicks)
	trace[*kicks&15] = a.At(8, 9)
	*kicks++
}

//braid:kernel
func recordScalar(history []int, value, done *int) {
	if *done >= 0 && *done < len(history) {
		history[*done] = *value
	}
}

// recordChoice uses none of the loop's scalars.
//
//braid:kernel
func recordChoice(log []int, choice *int) { log[*choice&1] = 7 }

// recordDiagonally has each index write where its neighbour did a sweep earlier.
//
//braid:kernel
func recordDiagonally(j kernel.Index, trace []int, a kernel.Mat[int], step *int) {
	trace[*step+j] = a.At(12, j)
}

// A recorder returns the ops that record something of a grid in each pass of a For.
type recorder func(a *Arrays, grid, step *braid.Array[int]) braid.Op

func twoCells(secondColumn int) recorder {
	return func(a *Arrays, grid, step *braid.Array[int]) braid.Op {
		trace := mixed[int](a, signalPasses, 2)
		return braid.Seq(recordCellOp(trace, grid, step, 0, 3, 4), recordCellOp(trace, grid, step, secondColumn, 25, 30))
	}
}

func recording(a *Arrays, record recorder) braid.Op {
	step := scalar(a, 0)
	return playing(a, step, func(grid *braid.Array[int]) braid.Op { return record(a, grid, step) })
}

func TestCountedLoopsRecordCells(t *testing.T) {
	recorders := map[string]recorder{
		"two cells": twoCells(1),
		"a row": func(a *Arrays, grid, step *braid.Array[int]) braid.Op {
			return recordRowOp(braid.Span(2, signalCols), mixed[int](a, signalPasses, signalCols), grid, step)
		},
		"frames": func(a *Arrays, grid, step *braid.Array[int]) braid.Op {
			return recordFramesOp(grid.Range(), mixed[int](a, signalPasses/5+1, signalRows, signalCols), grid, step)
		},
		"a ring of structs": func(a *Arrays, grid, step *braid.Array[int]) braid.Op {
			return recordLatestOp(Filled(a, func(int) sample { return sample{} }, 4), grid, step)
		},
		"beside other stores": func(a *Arrays, grid, _ *braid.Array[int]) braid.Op {
			return kickAndRecordOp(mixed[int](a, 16), grid, scalar(a, 3))
		},
	}
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		for name, record := range recorders {
			t.Run(name, func(t *testing.T) {
				explanation := agrees(t, dev, func(a *Arrays) braid.Op { return recording(a, record) })
				if !strings.Contains(explanation, "is a log") {
					t.Error(explanation)
				}
			})
		}
	})
}

func TestAHistoryEndsWithItsLoop(t *testing.T) {
	const longest = 12
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		for limit := 1; limit <= longest; limit++ {
			t.Run(fmt.Sprint(limit), func(t *testing.T) {
				agrees(t, dev, func(a *Arrays) braid.Op {
					grid, next := mixed[int](a, signalRows, signalCols), mixed[int](a, signalRows, signalCols)
					sum, done, again := scalar(a, 0), scalar(a, 0), scalar(a, false)
					return braid.Seq(braid.Fill(done, 0), braid.DoWhile(again,
						sweeps(grid, next),
						surveyOp(grid.Range(), grid, sum, scalar(a, 0), scalar(a, peak{})),
						recordScalarOp(mixed[int](a, 3*longest), sum, done),
						countToOp(done, again, limit),
					))
				})
			})
		}
	})
}

func TestALoopWithoutScalarsWritesItsLog(t *testing.T) {
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		agrees(t, dev, func(a *Arrays) braid.Op {
			sweep := sweeps(mixed[int](a, signalRows, signalCols), mixed[int](a, signalRows, signalCols))
			return braid.Repeat(signalPasses, sweep, recordChoiceOp(mixed[int](a, 2), scalar(a, 1)))
		})
	})
}

func TestLogsThatTilesWouldSpoilAreNotBlocked(t *testing.T) {
	loops := map[string]func(a *Arrays) braid.Op{
		"give each an array or a column": func(a *Arrays) braid.Op { return recording(a, twoCells(0)) },
		"several indices of recordDiagonally": func(a *Arrays) braid.Op {
			return recording(a, func(a *Arrays, grid, step *braid.Array[int]) braid.Op {
				return recordDiagonallyOp(braid.Span(0, signalCols), mixed[int](a, signalPasses+signalCols), grid, step)
			})
		},
		"past the loop's end": func(a *Arrays) braid.Op {
			grid, next := mixed[int](a, signalRows, signalCols), mixed[int](a, signalRows, signalCols)
			done, again := scalar(a, 0), scalar(a, false)
			record := recordLatestOp(Filled(a, func(int) sample { return sample{} }, 4), grid, done)
			return braid.DoWhile(again, sweeps(grid, next), record, countToOp(done, again, 10))
		},
	}
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		for reason, build := range loops {
			if explanation := matchesCPU(t, dev, build); isBlocked(explanation) || !strings.Contains(explanation, reason) {
				t.Errorf("want %q in:\n%s", reason, explanation)
			}
		}
	})
}

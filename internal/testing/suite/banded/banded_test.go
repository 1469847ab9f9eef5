package banded

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// What Explain says of the three kinds of banded work.
const (
	bandedLoop        = "passes over each band"
	bandedConvergence = "certain to be needed"
	bandedChain       = "banded: the chain from"
)

func TestCountedLoopsAreBanded(t *testing.T) {
	for name, build := range map[string]func(*Arrays) braid.Op{
		"rotated, with a shorter last round": func(a *Arrays) braid.Op {
			return braid.Repeat(37, copyingBack(a, mixed(a, rows, cols)))
		},
		"too short to rotate": func(a *Arrays) braid.Op {
			return braid.Repeat(2, copyingBack(a, mixed(a, rows, cols)))
		},
		"wrapping": func(a *Arrays) braid.Op {
			u, v := mixed(a, rows, cols), mixed(a, rows, cols)
			return braid.Repeat(9, leanOp(u.Range(), v, u), leanOp(u.Range(), u, v))
		},
		"flat and clamped": func(a *Arrays) braid.Op {
			u, v := mixed(a, rows*cols), mixed(a, rows*cols)
			cells := braid.Box(braid.Span(0, rows), braid.Span(0, cols))
			return braid.Repeat(9, flatClampedOp(cells, v, u, rows, cols), braid.Copy(u, v))
		},
		"one dimension": func(a *Arrays) braid.Op {
			u, v := mixed(a, 900), mixed(a, 900)
			return braid.Repeat(9, alongOp(u.Range().Inner(1), v, u), alongOp(u.Range().Inner(1), u, v))
		},
		"three dimensions": func(a *Arrays) braid.Op {
			u, v := mixed(a, 60, 4, 5), mixed(a, 60, 4, 5)
			return braid.Repeat(9, smoothVolumeOp(u.Range().Inner(1), v, u), smoothVolumeOp(u.Range().Inner(1), u, v))
		},
		"planes": func(a *Arrays) braid.Op {
			u, v := mixed(a, 3, rows, cols), mixed(a, 3, rows, cols)
			cells := u.Sub(0).Range()
			return braid.Repeat(9, pushOp(cells, v, u), pushOp(cells, u, v))
		},
		"two windows of one array": func(a *Arrays) braid.Op {
			both := mixed(a, rows, 2*cols)
			u := both.View(braid.Box(braid.Span(0, rows-3), braid.Span(0, cols)))
			v := both.View(braid.Box(braid.Span(3, rows), braid.Span(cols, 2*cols)))
			return braid.Repeat(9, smoothOp(u.Range().Inner(1), v, u), smoothOp(u.Range().Inner(1), u, v))
		},
		"ghost cells": func(a *Arrays) braid.Op {
			u := mixed(a, rows, cols)
			return braid.Repeat(9, mirrorRowsOp(braid.Span(0, cols), u), copyingBack(a, u))
		},
		"a source that reads the number of the pass": func(a *Arrays) braid.Op {
			u, step := mixed(a, rows, cols), zero[int](a)
			return braid.For(step, 21, copyingBack(a, u), pokeOp(u, step, 70, 3))
		},
		"a sum of integers": func(a *Arrays) braid.Op {
			u := mixed(a, rows, cols)
			return braid.Repeat(21, copyingBack(a, u), totalOp(u.Range(), u, zero[int](a)))
		},
		"within another loop": func(a *Arrays) braid.Op {
			u, sum := mixed(a, rows, cols), zero[int](a)
			return braid.Repeat(3, braid.Repeat(5, copyingBack(a, u)), totalOp(u.Range(), u, sum), shiftByOp(u.Range(), u, sum))
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachCut(t, func(t *testing.T, dev *braid.Device) { agrees(t, dev, bandedLoop, build) })
		})
	}
}

// Only one cell keeps each of these loops going. It stays in its row, or leaves the pilot behind.
func TestALoopOnAnAnyEndsAfterTheSamePass(t *testing.T) {
	eachCut(t, func(t *testing.T, dev *braid.Device) {
		for _, speed := range []int{0, 1} {
			for _, row := range []int{0, 70, rows - 1} {
				for _, passes := range []int32{1, 2, 3, 17, 18, 40} {
					agrees(t, dev, bandedConvergence, func(a *Arrays) braid.Op {
						fuel, next := Filled(a, func(int) int32 { return 0 }, rows, cols), mixed(a, rows, cols)
						more := zero[bool](a)
						return braid.Seq(
							braid.Fill(fuel.Sub(row).View(braid.Span(2, 3)), passes),
							braid.DoWhile(more, burnOp(fuel.Range(), next, fuel, speed, more), braid.Copy(fuel, next),
								copyingBack(a, mixed(a, rows, cols)), countOp(zero[int](a))),
						)
					})
				}
			}
		}
	})
}

func TestAWhileMayRunNoPass(t *testing.T) {
	eachCut(t, func(t *testing.T, dev *braid.Device) {
		agrees(t, dev, bandedConvergence, func(a *Arrays) braid.Op {
			fuel, next, more := mixed(a, rows, cols), mixed(a, rows, cols), zero[bool](a)
			return braid.While(more, burnOp(fuel.Range(), next, fuel, 1, more), braid.Copy(fuel, next))
		})
	})
}

// The second launch would see what the first left in the Temp, if that were neither zeroed nor overwritten.
func TestAChainIsBanded(t *testing.T) {
	eachCut(t, func(t *testing.T, dev *braid.Device) {
		for _, border := range []int{0, 1} {
			agrees(t, dev, bandedChain, func(a *Arrays) braid.Op {
				src, between, dst := mixed(a, rows, cols), braid.Temp[int32](rows, cols), mixed(a, rows, cols)
				all := src.Range()
				return braid.Seq(leanOp(all.Inner(border), between, src), leanOp(all, dst, between), leanOp(all, between, dst))
			})
		}
	})
}

func TestExplainSaysWhyALoopIsNotBanded(t *testing.T) {
	for reason, build := range map[string]func(*Arrays) braid.Op{
		"has a reduction of floats": func(a *Arrays) braid.Op {
			u := mixed(a, rows, cols)
			return braid.Repeat(9, copyingBack(a, u), floatTotalOp(u.Range(), u, zero[float64](a)))
		},
		"the target of a reduction, which needs a whole sweep": func(a *Arrays) braid.Op {
			u, sum := mixed(a, rows, cols), zero[int](a)
			return braid.Repeat(9, totalOp(u.Range(), u, sum), shiftByOp(u.Range(), u, sum))
		},
		"only a whole pass tells whether another follows": func(a *Arrays) braid.Op {
			again := zero[bool](a)
			return braid.DoWhile(again, copyingBack(a, mixed(a, rows, cols)), tickOp(zero[int](a), 9, again))
		},
		"that are far apart may use the same elements": func(a *Arrays) braid.Op {
			u, v := mixed(a, 40, 40), mixed(a, 40, 40)
			return braid.Repeat(9, transposeOp(u.Range(), v, u), transposeOp(u.Range(), u, v))
		},
		"rows are too few for the cores": func(a *Arrays) braid.Op {
			u, v := mixed(a, 14, cols), mixed(a, 14, cols)
			return braid.Repeat(9, smoothOp(u.Range().Inner(1), v, u), smoothOp(u.Range().Inner(1), u, v))
		},
	} {
		t.Run(reason, func(t *testing.T) { agrees(t, Banding(t, 4, 1), reason, build) })
	}
}

func TestOnlyGridsBeyondTheCacheAreBanded(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		cpu := TargetOf(t, dev)
		if !cpu.RunsBands || !Optimising() {
			t.Skip("the device bands nothing")
		}
		cpu.Cores = 16
		for _, grid := range []struct {
			rows, cols int
			phrase     string
		}{
			{256, 256, ""},
			{4096, 4096, bandedLoop},
			{512, 1 << 19, "would have to stay in the cache, and do not fit"},
		} {
			u, v := braid.Temp[int32](grid.rows, grid.cols), braid.Temp[int32](grid.rows, grid.cols)
			inner := u.Range().Inner(1)
			explanation := Explain(t, dev, braid.Repeat(20, smoothOp(inner, v, u), braid.Copy(u.View(inner), v.View(inner))))
			mentionsBands := strings.Contains(explanation, "banded:")
			if mentionsBands != (grid.phrase != "") || !strings.Contains(explanation, grid.phrase) {
				t.Errorf("for %d×%d, Explain says:\n%s", grid.rows, grid.cols, explanation)
			}
		}
	})
}

func TestAFaultKeepsItsPass(t *testing.T) {
	dev := Banding(t, 2, 1)
	a := &Arrays{T: t, Device: dev}
	u, v, step := mixed(a, rows, cols), mixed(a, rows, cols), zero[int](a)
	sweeps := braid.Repeat(5, copyingBack(a, u))
	faulting := driftOp(u.Range().Inner(3), v, u, step)

	for phrase, loop := range map[string]braid.Op{
		"may fault": braid.For(step, 9, copyingBack(a, u), faulting),
		bandedLoop:  braid.For(step, 9, sweeps, faulting),
	} {
		if explanation := Explain(t, dev, loop); !strings.Contains(explanation, phrase) {
			t.Errorf("Explain does not say %q:\n%s", phrase, explanation)
		}
		err := Run(t, dev, loop)
		if fault, isFault := errors.AsType[*braid.Fault](err); !isFault || fault.Pass != 5 {
			t.Errorf("got %v, want a fault in pass 5", err)
		}
	}
}

func TestABandedLoopCanBeCancelled(t *testing.T) {
	dev := Banding(t, 2, 1)
	u, v, moving := Zeros[float64](t, dev, rows, cols), Zeros[float64](t, dev, rows, cols), Zeros[bool](t, dev)
	inner := u.Range().Inner(1)
	sweep := braid.Seq(relaxOp(inner, v, u, 0, moving), braid.Copy(u.View(inner), v.View(inner)))
	for _, endless := range []braid.Op{braid.DoWhile(moving, sweep), braid.Repeat(math.MaxInt, sweep)} {
		s := dev.NewStream()
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		s.Do(endless)
		Fails(t, s.Sync(ctx), context.DeadlineExceeded)
		cancel()
		OK(t, s.Close())
	}
}

func TestAPictureShowsTheRounds(t *testing.T) {
	dev := Banding(t, 1, 1)
	a := &Arrays{T: t, Device: dev}
	var picture strings.Builder
	OK(t, Instantiate(t, GraphOf(dev, braid.Repeat(48, copyingBack(a, mixed(a, rows, cols))))).WriteDOT(&picture))
	for _, text := range []string{"banded smooth", fmt.Sprint("Repeat ×", 48/TargetOf(t, dev).Bands.MaxPasses)} {
		if !strings.Contains(picture.String(), text) {
			t.Errorf("the picture lacks %q:\n%s", text, &picture)
		}
	}
}

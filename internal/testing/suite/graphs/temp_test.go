package graphs

// This file checks what becomes of a Temp from one Do to the next.

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/scan"
)

// A program is the ops of each of several calls of Do.
type program [][]braid.Op

func (p program) submit(do func(...braid.Op)) {
	for _, ops := range p {
		do(ops...)
	}
}

// A way runs a program to its end.
type way func(*testing.T, *braid.Device, program) error

func onOneStream(t *testing.T, dev *braid.Device, p program) error {
	s := dev.NewStream()
	p.submit(s.Do)
	return s.Sync(Context(t))
}

func acrossStreams(t *testing.T, dev *braid.Device, p program) (err error) {
	p.submit(func(ops ...braid.Op) { err = cmp.Or(err, Run(t, dev, ops...)) })
	return err
}

func inAFlow(t *testing.T, dev *braid.Device, p program) error {
	f := flow.New(dev)
	p.submit(f.Do)
	return f.Finish(Context(t))
}

func recorded(t *testing.T, dev *braid.Device, p program) error {
	g, err := flow.Record(dev, func(f *flow.Flow) { p.submit(f.Do) })
	if err != nil {
		return err
	}
	return Launch(t, dev, Instantiate(t, g), 1)
}

func captured(t *testing.T, dev *braid.Device, p program) error {
	g, err := capture(t, dev, func(s *braid.Stream) { p.submit(s.Do) })
	if err != nil {
		return err
	}
	return Launch(t, dev, Instantiate(t, g), 1)
}

var uncapturedWays = map[string]way{"stream": onOneStream, "streams": acrossStreams, "flow": inAFlow, "recorded": recorded}

func runningTotal(x array, seen []int) (p program) {
	for i := range seen {
		p = append(p, []braid.Op{plus(x, 1), braid.Download(seen[i:i+1], x)})
	}
	return p
}

func TestARunningTotalInATempCannotBeCapturedOrRecorded(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		for _, run := range []way{onOneStream, inAFlow} {
			seen := make([]int, 3)
			OK(t, run(t, dev, runningTotal(braid.Temp[int](1), seen)))
			Equal(t, seen, []int{1, 1, 1})
		}
		Fails(t, captured(t, dev, runningTotal(braid.Temp[int](1), make([]int, 3))), braid.ErrCapture, "MakeOn")
		Fails(t, recorded(t, dev, runningTotal(braid.Temp[int](1), make([]int, 3))), braid.ErrInvalid, "MakeOn")

		x, seen := braid.Temp[int](1), make([]int, 2)
		_, err := capture(t, dev, func(s *braid.Stream) {
			fork(dev, s, 2, func(i int, side *braid.Stream) { side.Do(runningTotal(x, seen)[i]...) })
		})
		Fails(t, err, braid.ErrCapture, "MakeOn")
		_, err = capture(t, dev, func(s *braid.Stream) {
			fork(dev, s, 2, func(_ int, side *braid.Stream) { side.Do(plus(x, 1)) })
		})
		Fails(t, err, braid.ErrCapture, "MakeOn")
	})
}

func TestMakeOnInACaptureIsShared(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		var x array
		seen := []int{0, 0, 0, 0, 9}
		g, err := capture(t, dev, func(s *braid.Stream) {
			x = braid.MakeOn[int](s, 1)
			runningTotal(x, seen[:3]).submit(s.Do)
			GraphOf(dev, plus(x, 10)).Submit(s)
			s.Do(braid.Download(seen[3:4], x), braid.Download(seen[4:], braid.MakeOn[int](s, 1)))
		})
		OK(t, err)
		OK(t, Launch(t, dev, Instantiate(t, g), 2))
		Equal(t, seen, []int{1, 2, 3, 13, 0})
		OK(t, Run(t, dev, braid.Child(g), braid.Download(seen[:1], x)))
		Equal(t, seen[:1], []int{13})
		Fails(t, Run(t, dev, plus(x, 1), braid.Download(seen[:1], x)), braid.ErrInvalid, "before BeginCapture")
	})
}

func TestCapturedForksThatOverwriteATempGetTheirOwn(t *testing.T) {
	const forks, size = 4, 100
	uses := map[string]func(s *braid.Stream, x array, value int, result braid.Op){
		"in one Do": func(s *braid.Stream, x array, value int, result braid.Op) {
			s.Do(braid.Fill(x, value-1), plus(x, 1), result)
		},
		"over several": func(s *braid.Stream, x array, value int, result braid.Op) {
			s.Do(setOp(braid.Span(0, size/2), x, value-1))
			s.Do(braid.Fill(part(x, size/2, size), value-1))
			s.Do(plus(x, 1))
			s.Do(result)
		},
		"by threads": func(s *braid.Stream, x array, value int, result braid.Op) {
			s.Do(setFirstOp(braid.Cover(size).Threads(32), x, size, value), result)
		},
	}
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		for name, use := range uses {
			x, totals := braid.Temp[int](size), Zeros[int](t, dev, forks)
			g, err := capture(t, dev, func(s *braid.Stream) {
				s.Do(braid.Fill(x, -1), sumOp(x.Range(), x, part(totals, 0, 1)))
				fork(dev, s, forks, func(i int, side *braid.Stream) { use(side, x, i+1, sumOp(x.Range(), x, part(totals, i, i+1))) })
			})
			err = cmp.Or(err, g.Check())
			if err != nil {
				t.Fatalf("%s: %.300v", name, err)
			}
			OK(t, Launch(t, dev, Instantiate(t, g), 2))
			Holds(t, dev, totals, size, 2*size, 3*size, 4*size)
		}
	})
}

func TestSetReachesAForksOwnTemp(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		x, seen := braid.Temp[int](1), make([]int, 2)
		g, err := capture(t, dev, func(s *braid.Stream) {
			fork(dev, s, 2, func(i int, side *braid.Stream) { side.Do(braid.Fill(x, i), braid.Download(seen[i:i+1], x)) })
		})
		OK(t, err)
		e := Instantiate(t, g)
		for i, fill := range g.Roots() {
			OK(t, e.Set(fill, braid.Fill(x, 7+i)))
		}
		OK(t, Launch(t, dev, e, 1))
		Equal(t, seen, []int{7, 8})
	})
}

func TestAValueLeftUnreadInACaptureArrives(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		x, seen := braid.Temp[int](2), make([]int, 2)
		g, err := capture(t, dev, func(s *braid.Stream) {
			fork(dev, s, 2, func(i int, side *braid.Stream) { side.Do(braid.Fill(part(x, i, i+1), 10*i)) })
			fork(dev, s, 3, func(_ int, side *braid.Stream) { side.Do(addAtomicallyOp(x.Range(), x)) })
			for range 2 {
				s.Do(plus(x, 100))
			}
		})
		OK(t, err)
		OK(t, Run(t, dev, braid.Child(g), braid.Download(seen, x)))
		Equal(t, seen, []int{203, 213})

		y := braid.Temp[int](2)
		OK(t, captured(t, dev, program{{plus(y, 1)}, {plus(y, 1)}, {plus(y, 1), braid.Download(seen, y)}}))
		Equal(t, seen, []int{3, 3})
	})
}

func TestAValueLeftUnreadIsNeverReplacedByZeros(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		five := Array(t, dev, []int{5})
		leavers := map[string]func(x array) braid.Op{
			"upload":    func(x array) braid.Op { return braid.Upload(x, []int{5}) },
			"fill":      func(x array) braid.Op { return braid.Fill(x, 5) },
			"copy":      func(x array) braid.Op { return braid.Copy(x, five) },
			"kernel":    func(x array) braid.Op { return setOp(x.Range(), x, 5) },
			"addition":  func(x array) braid.Op { return addOp(x.Range(), x, 5) },
			"reduction": func(x array) braid.Op { return sumOp(five.Range(), five, x) },
			"loop":      func(x array) braid.Op { return braid.Repeat(5, addIntoOp(x.Range(), x, x), addOp(x.Range(), x, 1)) },
		}
		for name, leave := range leavers {
			for wayName, run := range uncapturedWays {
				t.Run(name+"/"+wayName, func(t *testing.T) {
					x, seen := braid.Temp[int](1), []int{-1}
					OK(t, run(t, dev, program{{leave(x)}, {leave(x)}}))
					y := braid.Temp[int](1)
					Fails(t, run(t, dev, program{{leave(y)}, {plus(y, 1), braid.Download(seen, y)}}), braid.ErrInvalid, "MakeOn")
					Equal(t, seen, []int{-1})
				})
			}
		}

		x, seen := braid.Temp[int](1), []int{-1}
		OK(t, Run(t, dev, braid.Fill(x, 5)))
		added := dev.NewEvent()
		Fails(t, Run(t, dev, plus(x, 1), braid.Record(added)), braid.ErrInvalid, "MakeOn")
		Fails(t, added.Sync(Context(t)), braid.ErrInvalid, "MakeOn")
		e := Instantiate(t, GraphOf(dev, plus(x, 1), braid.Download(seen, x)))
		Fails(t, Launch(t, dev, e, 1), braid.ErrInvalid, "MakeOn")
		OK(t, Run(t, dev, braid.Fill(x, 0), braid.Download(seen, x)))
		OK(t, Launch(t, dev, e, 2))
		Equal(t, seen, []int{1})
	})
}

func TestScratchCanBeUsedAgainAndAgain(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		type scratchUse struct {
			op   func(x, scratch array) braid.Op
			want []int
		}
		for name, use := range map[string]scratchUse{
			"overwritten": {func(x, scratch array) braid.Op {
				return braid.Seq(braid.Copy(scratch, x), addIntoOp(x.Range(), x, scratch))
			}, []int{8, 16}},
			"partly written": {func(x, scratch array) braid.Op {
				return braid.Seq(setFirstOp(braid.Cover(2), scratch, 1, 1), addIntoOp(x.Range(), x, scratch), plus(scratch, 1), braid.Copy(braid.Temp[int](2), scratch))
			}, []int{4, 2}},
			"a kernel's workspace": {func(x, scratch array) braid.Op { return reverseViaOp(x, scratch) }, []int{2, 1}},
			"an unwanted count":    {func(x, scratch array) braid.Op { return addAndCountOp(x.Range(), x, part(scratch, 0, 1)) }, []int{4, 5}},
			"a scan":               {func(x, _ array) braid.Op { return scan.Inclusive(x, x) }, []int{1, 5}},
		} {
			for _, run := range []way{onOneStream, inAFlow, recorded, captured} {
				x := Array(t, dev, []int{1, 2})
				op := use.op(x, braid.Temp[int](2))
				if err := run(t, dev, program{{op}, {op}, {op}}); err != nil {
					t.Fatalf("%s: %v", name, err)
				}
				Holds(t, dev, x, use.want...)
			}
		}
	})
}

// randomProgram returns calls of Do on views of one Temp, and all that they download.
func randomProgram(seed uint64, x array) (p program, seen [][]int) {
	random := rand.New(rand.NewPCG(seed, 1))
	for range 2 + random.IntN(3) {
		var ops []braid.Op
		for range 1 + random.IntN(4) {
			view, value := x, 1+random.IntN(9)
			if random.IntN(2) == 0 {
				lo := random.IntN(x.Len())
				view = part(x, lo, lo+1+random.IntN(x.Len()-lo))
			}
			download := make([]int, view.Len())
			seen = append(seen, download)
			choices := []braid.Op{
				braid.Fill(view, value), plus(view, value), addAtomicallyOp(view.Range(), view),
				setFirstOp(braid.Cover(view.Len()), view, 1, value),
				braid.Repeat(2, braid.Download(download, view), plus(view, value)),
				braid.Download(download, view), braid.Download(download, view), braid.Download(download, view),
			}
			ops = append(ops, choices[random.IntN(len(choices))])
		}
		p = append(p, ops)
	}
	return p, seen
}

var programs = flag.Int("programs", 1200, "how many random programs to capture")

// Each program is run directly, captured on one stream, and captured with a fork for each Do.
func TestCapturedTempsNeverSilentlyDiffer(t *testing.T) {
	forked := func(t *testing.T, dev *braid.Device, p program) error {
		g, err := capture(t, dev, func(s *braid.Stream) {
			fork(dev, s, len(p), func(i int, side *braid.Stream) { side.Do(p[i]...) })
		})
		return cmp.Or(err, Run(t, dev, braid.Child(g)))
	}
	Real(t, func(t *testing.T, dev *braid.Device) {
		compared := 0
		for seed := range uint64(*programs) {
			p, want := randomProgram(seed, braid.Temp[int](3))
			if onOneStream(t, dev, p) != nil {
				continue
			}
			for name, run := range map[string]way{"captured": captured, "forked": forked, "recorded": recorded} {
				p, got := randomProgram(seed, braid.Temp[int](3))
				if run(t, dev, p) != nil {
					continue
				}
				compared++
				if !slices.EqualFunc(got, want, slices.Equal) {
					t.Fatalf("seed %d: %s gives %v, and direct %v", seed, name, got, want)
				}
			}
		}
		if compared < *programs/10 {
			t.Errorf("only %d runs could be compared", compared)
		}
	})
}

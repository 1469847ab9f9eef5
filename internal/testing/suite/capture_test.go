package suite

import (
	"errors"
	"runtime"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// A lab holds two input vectors and the results of kernels on them, on the host and on the device.
type lab struct {
	dev        *braid.Device
	a, b       *braid.Array[int32]
	inA, inB   []int32
	sum, diff  []int32
	main, side *braid.Stream
}

const labSize = 1 << 16

//braid:kernel
func combine(i kernel.Index, c, a, b []int32, sign int32) { c[i] += a[i] + sign*b[i] }

func newLab(t *testing.T, dev *braid.Device) *lab {
	return &lab{
		dev: dev, a: Zeros[int32](t, dev, labSize), b: Zeros[int32](t, dev, labSize),
		inA: Sequence(labSize, func(i int) int32 { return int32(5 * i) }), inB: Sequence(labSize, func(i int) int32 { return int32(2*i + 1) }),
		sum: make([]int32, labSize), diff: make([]int32, labSize),
		main: dev.NewStream(), side: dev.NewStream(),
	}
}

// compute returns the ops that put a + sign·b in out.
func (l *lab) compute(out []int32, sign int32) []braid.Op {
	c := braid.Temp[int32](labSize)
	return []braid.Op{braid.Fill(c, 0), combineOp(c.Range(), c, l.a, l.b, sign), braid.Download(out, c)}
}

// link makes one stream wait for another.
func (l *lab) link(from, to *braid.Stream) {
	e := l.dev.NewEvent()
	from.Do(braid.Record(e))
	to.Do(braid.Wait(e))
}

// uploadOnTwoStreams forks and joins.
func (l *lab) uploadOnTwoStreams() {
	l.link(l.main, l.side)
	l.main.Do(braid.Upload(l.a, l.inA))
	l.side.Do(braid.Upload(l.b, l.inB))
	l.link(l.side, l.main)
}

func (l *lab) addUploads(g *braid.Graph) []*braid.Node {
	return []*braid.Node{g.Add(braid.Upload(l.a, l.inA)), g.Add(braid.Upload(l.b, l.inB))}
}

func (l *lab) capture(g *braid.Graph, mode braid.CaptureMode, deps []*braid.Node, record func()) error {
	if err := l.main.BeginCapture(g, mode, deps...); err != nil {
		return err
	}
	record()
	_, err := l.main.EndCapture()
	return err
}

func (l *lab) captureDifference(g *braid.Graph, mode braid.CaptureMode) error {
	return l.capture(g, mode, nil, func() {
		l.uploadOnTwoStreams()
		l.main.Do(l.compute(l.diff, -1)...)
	})
}

func (l *lab) captureSum(g *braid.Graph, deps ...*braid.Node) error {
	return l.capture(g, braid.Global, deps, func() { l.main.Do(l.compute(l.sum, 1)...) })
}

func (l *lab) checkDifference(t *testing.T) {
	t.Helper()
	Equal(t, l.diff, Sequence(labSize, func(i int) int32 { return int32(3*i - 1) }))
}

func (l *lab) checkSum(t *testing.T) {
	t.Helper()
	Equal(t, l.sum, Sequence(labSize, func(i int) int32 { return int32(7*i + 1) }))
}

func (l *lab) runAndCheckBoth(t *testing.T, g *braid.Graph) {
	t.Helper()
	OK(t, Launch(t, l.dev, Instantiate(t, g), 1))
	l.checkSum(t)
	l.checkDifference(t)
}

// eachWait runs a test for both ways of waiting for a launch.
func eachWait(t *testing.T, test func(t *testing.T, run func(*braid.Graph, *braid.Stream))) {
	for _, how := range []string{"Sync", "Close"} {
		t.Run(how, func(t *testing.T) {
			test(t, func(g *braid.Graph, s *braid.Stream) {
				e := Instantiate(t, g)
				e.Launch(s)
				if how == "Sync" {
					OK(t, s.Sync(Context(t)))
				} else {
					OK(t, e.Close())
				}
			})
		})
	}
}

func TestCaptureForkAndJoin(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		for _, mode := range []braid.CaptureMode{braid.Relaxed, braid.Global} {
			eachWait(t, func(t *testing.T, run func(*braid.Graph, *braid.Stream)) {
				l, g := newLab(t, dev), braid.NewGraph(dev)
				OK(t, l.captureDifference(g, mode))
				Holds(t, dev, l.a, make([]int32, labSize)...)
				n := g.Nodes()
				Equal(t, g.Edges(), []braid.Edge{{From: n[0], To: n[2]}, {From: n[1], To: n[2]}, {From: n[2], To: n[3]}, {From: n[3], To: n[4]}})
				run(g, l.main)
				l.checkDifference(t)
			})
		}
	})
}

func TestCaptureBesideExistingNodes(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		eachWait(t, func(t *testing.T, run func(*braid.Graph, *braid.Stream)) {
			byHand, captured, g := newLab(t, dev), newLab(t, dev), braid.NewGraph(dev)
			g.Add(braid.Seq(byHand.compute(byHand.sum, 1)...), byHand.addUploads(g)...)
			OK(t, captured.captureDifference(g, braid.Global))
			run(g, captured.main)
			byHand.checkSum(t)
			captured.checkDifference(t)
		})
	})
}

func TestCaptureAfterExistingNodes(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		l, g := newLab(t, dev), braid.NewGraph(dev)
		uploads := l.addUploads(g)
		g.Add(braid.Seq(l.compute(l.diff, -1)...), uploads...)
		OK(t, l.captureSum(g, uploads...))
		Equal(t, g.Roots(), uploads)
		l.runAndCheckBoth(t, g)
	})
}

func TestCaptureAcrossFourStreams(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		l, g, third, fourth := newLab(t, dev), braid.NewGraph(dev), dev.NewStream(), dev.NewStream()
		c, d, event := Zeros[int32](t, dev, labSize), Zeros[int32](t, dev, labSize), dev.NewEvent()
		OK(t, l.capture(g, braid.Global, nil, func() {
			l.main.Do(braid.Record(event))
			third.Do(braid.Wait(event), braid.Fill(c, 0))
			fourth.Do(braid.Seq(braid.Wait(event), braid.Fill(d, 0)))
			l.uploadOnTwoStreams()
			l.link(l.main, fourth)
			l.link(third, l.main)
			l.main.Do(combineOp(c.Range(), c, l.a, l.b, 1), braid.Download(l.sum, c))
			fourth.Do(braid.Seq(combineOp(d.Range(), d, l.a, l.b, -1), braid.Download(l.diff, d), braid.Record(event)))
			l.main.Do(braid.Wait(event))
		}))
		if roots := g.Roots(); len(roots) != 4 {
			t.Errorf("four streams give the roots %v", roots)
		}
		l.runAndCheckBoth(t, g)
		l.runAndCheckBoth(t, g)
	})
}

func TestCaptureTwiceIntoOneGraph(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		for _, sameStream := range []bool{true, false} {
			l, g := newLab(t, dev), braid.NewGraph(dev)
			OK(t, l.captureDifference(g, braid.Global))
			if !sameStream {
				l.main = dev.NewStream()
			}
			OK(t, l.captureSum(g, g.Roots()...))
			l.runAndCheckBoth(t, g)
		}
	})
}

func TestCaptureIntoAClone(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		l, g := newLab(t, dev), braid.NewGraph(dev)
		OK(t, l.captureDifference(g, braid.Global))
		clone := g.Clone()
		OK(t, errors.Join(l.captureSum(clone, clone.Roots()...), Launch(t, dev, Instantiate(t, g), 1)))
		Equal(t, l.sum, make([]int32, labSize))
		clear(l.diff)
		l.runAndCheckBoth(t, clone)
	})
}

func TestCaptureBesideAChild(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		l, g := newLab(t, dev), braid.NewGraph(dev)
		uploads := l.addUploads(g)
		g.Add(braid.Child(GraphOf(dev, l.compute(l.diff, -1)...)), uploads...)
		OK(t, l.captureSum(g, uploads...))
		l.runAndCheckBoth(t, g)
	})
}

func TestCaptureIntoAChild(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		l, g := newLab(t, dev), braid.NewGraph(dev)
		child := GraphOf(dev, l.compute(l.diff, -1)...)
		n := g.Add(braid.Child(child), l.addUploads(g)...)
		OK(t, l.captureSum(child))
		OK(t, n.Set(braid.Child(child)))
		l.runAndCheckBoth(t, g)
	})
}

func TestBeginCaptureRefusesBadArguments(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		s, g, other := dev.NewStream(), braid.NewGraph(dev), braid.NewGraph(dev)
		Fails(t, s.BeginCapture(nil, braid.Global), braid.ErrInvalid, "graph is nil")
		Fails(t, s.BeginCapture(g, braid.Global, nil), braid.ErrInvalid, "node is nil")
		Fails(t, s.BeginCapture(g, braid.Global, other.Root()), braid.ErrInvalid, "another graph")
		Fails(t, s.BeginCapture(g, -1), braid.ErrInvalid, "mode")
		_, err := s.EndCapture()
		Fails(t, err, braid.ErrCapture, "not capturing")

		OK(t, s.BeginCapture(g, braid.Global))
		Fails(t, s.BeginCapture(other, braid.Global), braid.ErrCapture, "already")
		Fails(t, dev.NewStream().BeginCapture(g, braid.Relaxed), braid.ErrCapture)
		_, err = g.Instantiate()
		Fails(t, err, braid.ErrCapture)
		_, err = s.EndCapture()
		OK(t, err)
	})
}

func TestCaptureStatus(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		l, g := newLab(t, dev), braid.NewGraph(dev)
		statuses := func(want ...braid.CaptureStatus) {
			t.Helper()
			Equal(t, []braid.CaptureStatus{l.main.CaptureInfo().Status, l.side.CaptureInfo().Status}, want)
		}
		statuses(braid.NotCapturing, braid.NotCapturing)
		OK(t, l.capture(g, braid.Global, nil, func() {
			statuses(braid.Capturing, braid.NotCapturing)
			l.link(l.main, l.side)
			statuses(braid.Capturing, braid.Capturing)
			l.link(l.side, l.main)
		}))
		statuses(braid.NotCapturing, braid.NotCapturing)
		OK(t, Launch(t, dev, Instantiate(t, g), 1))
	})
}

func TestCaptureIDs(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		l, g := newLab(t, dev), braid.NewGraph(dev)
		var ids []uint64
		for range 2 {
			OK(t, l.capture(g, braid.Global, nil, func() {
				l.link(l.main, l.side)
				ids = append(ids, l.main.CaptureInfo().ID, l.side.CaptureInfo().ID)
			}))
		}
		if ids[0] == 0 || ids[0] != ids[1] || ids[1] == ids[2] || ids[2] != ids[3] || l.main.CaptureInfo().ID != 0 {
			t.Errorf("two captures on two streams have the ids %v", ids)
		}
	})
}

func TestEndCaptureWithOpenForks(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		l, g := newLab(t, dev), braid.NewGraph(dev)
		OK(t, l.capture(g, braid.Global, nil, func() {
			l.link(l.main, l.side) // which stays idle
			l.main.Do(braid.Upload(l.a, l.inA))
		}))
		before, where := g.Nodes(), ""
		err := l.capture(g, braid.Global, before, func() {
			l.uploadOnTwoStreams()
			where = func() string { l.side.Do(braid.Fill(l.b, 1)); return Here() }()
		})
		Fails(t, err, braid.ErrCapture, "not joined", where)
		Equal(t, g.Nodes(), before)

		OK(t, l.captureDifference(braid.NewGraph(dev), braid.Global))
		OK(t, errors.Join(l.side.Sync(Context(t)), g.Close(), g.Close(), l.main.Close(), l.main.Close()))
	})
}

func TestCaptureOnStreamsOfAnyPriority(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		top := dev.MaxPriority()
		for _, levels := range [][2]int{{0, 0}, {top, top}, {0, top}, {top, 0}} {
			eachWait(t, func(t *testing.T, run func(*braid.Graph, *braid.Stream)) {
				l, g := newLab(t, dev), braid.NewGraph(dev)
				l.main, l.side = dev.NewStream(braid.Priority(levels[0])), dev.NewStream(braid.Priority(levels[1]))
				OK(t, l.captureDifference(g, braid.Global))
				run(g, l.main)
				l.checkDifference(t)
			})
		}
	})
}

func TestCaptureMovesBetweenGoroutines(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		l, g := newLab(t, dev), braid.NewGraph(dev)
		OK(t, inParallel(1, func(int) error {
			runtime.LockOSThread() // which ends with the goroutine
			defer l.uploadOnTwoStreams()
			return l.main.BeginCapture(g, braid.Relaxed)
		}))
		OK(t, inParallel(1, func(int) error {
			l.main.Do(l.compute(l.diff, -1)...)
			_, err := l.main.EndCapture()
			return err
		}))
		OK(t, Launch(t, dev, Instantiate(t, g), 1))
		l.checkDifference(t)
	})
}

func TestCapturesRunSideBySide(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		eachWait(t, func(t *testing.T, run func(*braid.Graph, *braid.Stream)) {
			labs := []*lab{newLab(t, dev), newLab(t, dev)}
			OK(t, inParallel(2, func(i int) error {
				g := braid.NewGraph(dev)
				err := labs[i].captureDifference(g, braid.Relaxed)
				run(g, labs[i].main)
				return err
			}))
			labs[0].checkDifference(t)
			labs[1].checkDifference(t)
		})
	})
}

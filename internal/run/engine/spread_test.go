package engine

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// A transcript is a queue that only notes its calls.
type transcript struct {
	backend.Queue
	backend.Tracks
	calls []string
}

func (t *transcript) note(call string, track int) error {
	t.calls = append(t.calls, fmt.Sprint(call, track))
	return nil
}

func (t *transcript) Issue(plan.Task, errs.Site) error { return t.note("issue", 0) }
func (t *transcript) IssueOn(track int, _ plan.Task, _ errs.Site) error {
	return t.note("issue", track)
}
func (t *transcript) Mark(track, _ int) error   { return t.note("mark", track) }
func (t *transcript) Follow(track, _ int) error { return t.note("follow", track) }
func (t *transcript) Join() error               { return t.note("join", 0) }

func TestGraphsSpreadWithFewMarks(t *testing.T) {
	for want, deps := range map[string][][]int{
		"issue0 issue0 issue0":                                          {nil, {0}, {0, 1}},
		"issue0 issue1 issue2 join0":                                    {nil, nil, nil},
		"issue0 issue1 issue0 issue1 issue0 join0":                      {nil, nil, {0}, {1}, {2}},
		"issue0 mark0 issue0 follow1 issue1 mark0 follow1 issue1 join0": {nil, {0}, {0}, {1, 2}},
	} {
		g, q := new(plan.Graph), new(transcript)
		for _, d := range deps {
			g.Nodes = append(g.Nodes, plan.Node{Task: new(plan.Fill), Deps: d})
		}
		d := new(Device)
		l := lane{device: d, gate: d.newGate("stream"), queue: q}
		if l.issueGraph(g, 0); strings.Join(q.calls, " ") != want {
			t.Errorf("edges %v give %v, want %s", deps, q.calls, want)
		}
	}
}

// A stalledQueue has ended the first few tasks that it was given, all on one track.
type stalledQueue struct {
	backend.Tracks
	issued, ended int
	marks         map[int]int // the tasks before each
	questions     int
	err           error
}

func (q *stalledQueue) IssueOn(int, plan.Task, errs.Site) error {
	q.issued++
	return nil
}

func (q *stalledQueue) Mark(_, mark int) error {
	q.marks[mark] = q.issued
	return nil
}

func (q *stalledQueue) Reached(mark int) (bool, error) {
	q.questions++
	return q.marks[mark] <= q.ended, q.err
}

// markedChain returns a spreader that has issued a chain, with a mark after each task.
func markedChain(t *testing.T, tasks int) (*spreader, *stalledQueue) {
	t.Helper()
	q := &stalledQueue{marks: map[int]int{}}
	s := &spreader{queue: q}
	var after []predecessor
	for range tasks {
		at, err := s.issue(new(plan.Fill), 0, after)
		if err != nil {
			t.Fatal(err)
		}
		after = []predecessor{{place: at}}
	}
	return s, q
}

func TestAPollFindsTheEndedTasksWithFewQuestions(t *testing.T) {
	for _, tasks := range []int{1, 2, 9, marksPerTrack, marksPerTrack + 50} {
		oldestMark := max(1, tasks-marksPerTrack+1)
		for stride := 1; stride <= tasks; stride++ {
			s, q := markedChain(t, tasks)
			for q.ended = 0; q.ended <= tasks; q.ended += stride {
				q.questions = 0
				if err := s.poll(); err != nil {
					t.Fatal(err)
				}
				want := q.ended
				if want < oldestMark {
					want = 0
				}
				if got := s.tracks[0].ended; got != want {
					t.Fatalf("%d of %d tasks have ended, and a poll finds %d, want %d", q.ended, tasks, got, want)
				}
				if most := bits.Len(uint(tasks)); q.questions > most {
					t.Fatalf("a poll of %d tasks asks %d times, want at most %d", tasks, q.questions, most)
				}
			}
		}
	}
}

func TestAPollThatFailsEndsNothing(t *testing.T) {
	s, q := markedChain(t, 9)
	q.ended = 9
	q.err = errors.New("the context is lost")
	if err := s.poll(); !errors.Is(err, q.err) {
		t.Errorf("poll returns %v, want %v", err, q.err)
	}
	if got := s.tracks[0].ended; got != 0 {
		t.Errorf("poll finds that %d tasks have ended, want 0", got)
	}
}

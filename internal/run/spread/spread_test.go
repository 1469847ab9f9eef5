package spread

import (
	"errors"
	"math/bits"
	"testing"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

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
func markedChain(t *testing.T, tasks int) (*Spreader, *stalledQueue) {
	t.Helper()
	q := &stalledQueue{marks: map[int]int{}}
	s := new(Spreader)
	s.SetQueue(q)
	var after []Predecessor
	for range tasks {
		at, err := s.Issue(new(plan.Fill), 0, after)
		if err != nil {
			t.Fatal(err)
		}
		after = []Predecessor{{Place: at}}
	}
	return s, q
}

func TestAPollFindsTheEndedTasksWithFewQuestions(t *testing.T) {
	for _, tasks := range []int{1, 2, 9, marksPerTrack, marksPerTrack + 50} {
		oldestMark := max(1, tasks-marksPerTrack+1)
		for stride := 1; stride <= tasks; stride++ {
			s, q := markedChain(t, tasks)
			for ended := 0; ended <= tasks; ended += stride {
				q.ended = ended
				q.questions = 0
				if err := s.Poll(); err != nil {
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
	if err := s.Poll(); !errors.Is(err, q.err) {
		t.Errorf("poll returns %v, want %v", err, q.err)
	}
	if got := s.tracks[0].ended; got != 0 {
		t.Errorf("poll finds that %d tasks have ended, want 0", got)
	}
}

package runner

import (
	"fmt"
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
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
		r := d.NewRunner(nil, client.NewRegistry().Gates().New("stream"), 0)
		r.queue = q
		r.Run(g, 0)
		if strings.Join(q.calls, " ") != want {
			t.Errorf("edges %v give %v, want %s", deps, q.calls, want)
		}
	}
}

func TestASpreadGraphFollowsTheWorkThatIsStillOnTheDevice(t *testing.T) {
	q := new(transcript)
	r := new(Device).NewRunner(nil, client.NewRegistry().Gates().New("stream"), 0)
	r.queue = q
	r.busy = true
	sideBySide := &plan.Graph{Nodes: []plan.Node{{Task: new(plan.Fill)}, {Task: new(plan.Fill)}}}
	r.Run(sideBySide, 0)

	const want = "mark0 issue0 follow1 issue1 join0"
	if got := strings.Join(q.calls, " "); got != want {
		t.Errorf("the calls are %q, want %q", got, want)
	}
}

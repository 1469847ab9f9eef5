package optimise

// This file checks the output of each pass, in tests.

import (
	"fmt"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/plan"
)

var verifying atomic.Bool

// VerifyAfterEachPass says whether every planning in the process checks the output of each of its
// passes, and panics if that is wrong. It is for tests, and returns the previous setting.
func VerifyAfterEachPass(verify bool) (previous bool) { return verifying.Swap(verify) }

// A verifier checks what passes make of one plan. The nil verifier checks nothing.
type verifier struct {
	// wasOrdered is set if edges ordered all the conflicting tasks of the original plan, as they then must after each pass.
	wasOrdered bool
}

func newVerifier(original *plan.Plan) *verifier {
	if !verifying.Load() {
		return nil
	}
	mustHold("lowering", original.Verify())
	return &verifier{wasOrdered: original.Graph.VerifyOrder() == nil}
}

func (v *verifier) checkGraph(pass string, g *plan.Graph) {
	if v == nil {
		return
	}
	mustHold(pass, g.Verify())
	if v.wasOrdered {
		mustHold(pass, g.VerifyOrder())
	}
}

func (v *verifier) checkLoop(pass string, loop *loopDraft) {
	switch {
	case v == nil:
		return
	case loop.result != nil:
		v.checkGraph(pass, loop.result)
	case loop.persistent != nil:
		v.checkGraph(pass, plan.GraphOf(loop.persistent.loop))
	default:
		for _, body := range loop.bodies {
			v.checkGraph(pass, body)
		}
	}
}

func (v *verifier) checkResult(p *plan.Plan) {
	if v != nil {
		mustHold("all passes", p.Verify())
	}
}

func mustHold(after string, err error) {
	if err != nil {
		panic(fmt.Sprintf("optimise: the plan is wrong after %s: %v", after, err))
	}
}

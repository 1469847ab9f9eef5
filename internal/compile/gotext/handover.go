package gotext

// This file decides whether a vector loop can always hand its indices over to the scalar one.
//
// Where a check fails, a vector loop stops, and the scalar loop does that vector's indices from their start.
// So none of them may have had an effect. It is not enough that each index checks before it stores. In
//
//	if i < lag { y[i] *= 2 } else { y[i] += x[i-lag] }
//
// a vector runs both sides. Some lanes have doubled y by the time that the others come to the check of x.
//
// Until lanes part, a vector goes the way of a single index, for which rows.Loop.FailsLate has the answer.
// From then on it may run any statement that is printed further down, and all those of the loops that it is in.

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
	"github.com/braid-gpu/braid/internal/compile/rows"
)

// A stage is how far a vector may have come towards stopping too late. Each follows the one before.
type stage uint8

const (
	together    stage = iota
	parted            // a branch has varied
	afterEffect       // some lanes have since had an effect
	stoppedLate       // a check or a panic has come after that
)

// mayStopLate reports whether a vector may stop after one of its lanes has had an effect.
func (l *lanes) mayStopLate() bool {
	return l.FailsLate || l.stageAfter(l.Tree.Body, together) == stoppedLate
}

func (l *lanes) stageAfter(body region.Body, s stage) stage {
	for _, node := range body {
		switch node := node.(type) {
		case *region.Code:
			s = stageAfterCode(node, s)
		case region.Region:
			s = l.stageAfterRegion(node, s)
		}
	}
	return s
}

func stageAfterCode(code *region.Code, s stage) stage {
	for _, v := range code.Instrs {
		switch {
		case s == parted && rows.HasLastingEffect(v):
			s = afterEffect
		case s == afterEffect && (v.Op.IsCheck() || v.Op == ir.Panic):
			s = stoppedLate
		}
	}
	return s
}

// stageAfterRegion goes through a loop until another pass adds nothing.
func (l *lanes) stageAfterRegion(r region.Region, s stage) stage {
	before := s
	if branch, isIf := r.(*region.If); isIf && l.varies[branch.Cond()] {
		s = max(s, parted)
	}
	for _, body := range r.Bodies() {
		s = l.stageAfter(body, s)
	}
	if region.LoopOf(r) != nil && s != before {
		return l.stageAfterRegion(r, s)
	}
	return s
}

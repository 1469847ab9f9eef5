package devicetest

// This file saves the interpreter from specialising a kernel again for every pass of a loop.

import (
	"runtime"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/plan"
)

// A specialisation is all that the interpreter's code for a launch depends on.
type specialisation struct {
	code     plan.CodeID
	proof    analysis.Proof
	disjoint bool
}

// specialised maps a specialisation to its *plan.Code, for as long as the original code is reachable.
var specialised sync.Map

// interpretedOnce is interpreted, with the code shared among launches that would get the same.
func interpretedOnce(l *plan.Launch) (*plan.Launch, error) {
	key := specialisation{l.Code.ID, analysis.Prove(l.Code.IR, l.Facts(nil)), l.Disjoint()}
	if code, ok := specialised.Load(key); ok {
		launch := *l
		launch.Code = code.(*plan.Code)
		return &launch, nil
	}
	launch, err := interpreted(l)
	if err != nil {
		return nil, err
	}
	specialised.Store(key, launch.Code)
	runtime.AddCleanup(l.Code, func(key specialisation) { specialised.Delete(key) }, key)
	return launch, nil
}

package dispatch

import (
	"github.com/braid-gpu/braid/internal/compile/schedule"
	"github.com/braid-gpu/braid/internal/plan"
)

type blocked struct{}

func (*blocked) schedule(*Dispatch) (*schedule.Program, *ProgramInfo) { return nil, nil }

func blockedWord(*plan.Blocked, schedule.Word) uint64 { return 0 }

package plan

// This file gives launches the code that looks for NaNs and infinities, for BRAID_CHECK=nan.

import (
	"sync"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

// CheckFinite returns a task like t, which has not been optimised, whose kernels
// fault if they store a NaN or an infinity. Launches that do so already stay as they are.
func CheckFinite(t Task) Task {
	return rebuild(t, func(part Task) Task {
		l, isLaunch := part.(*Launch)
		if !isLaunch || l.Code.checked == nil {
			return part
		}
		checked := *l
		checked.Code = l.Code.checked()
		return &checked
	})
}

// SkipFiniteCheck has [CheckFinite] leave the code alone. It must be called before any launch has the code.
func (c *Code) SkipFiniteCheck() { c.checked = nil }

// newChecked returns code like c, whose IR faults if it stores a NaN or an infinity.
// It accesses what c does, so all that is known of c holds for it.
func (c *Code) newChecked() *Code {
	checked := *c
	checked.ID = CodeID(lastCodeID.Add(1))
	checked.IR = passes.CheckFinite(c.IR)
	checked.General = sync.OnceValue(func() *ir.Kernel { return passes.Specialise(checked.IR, "", false) })
	checked.fitted = new(fitted)
	checked.Unchecked = c
	checked.checked = nil
	return &checked
}

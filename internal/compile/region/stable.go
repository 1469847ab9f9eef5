package region

import (
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A stability knows which instructions of a kernel are stable: those
// that give a thread the same result whenever they have the same arguments.
type stability struct {
	kernel   *ir.Kernel
	constant []bool // for each parameter, whether the kernel leaves its memory alone; nil until it is needed
}

// isStable reports whether an instruction is stable. An operation that is not listed here is taken not to be.
func (s *stability) isStable(v *ir.Value) bool {
	switch v.Op {
	case ir.Const, ir.Approx, ir.Call, ir.Address, ir.Extract, ir.Base:
		return true
	case ir.Load:
		return s.isConstant(v.Param)
	case ir.Read:
		return v.Memory.Space == ir.ArgumentSpace || v.Memory.Space == ir.GlobalSpace && v.Memory.Order == ir.ReadOnly
	}
	return isInput(v) || v.Op.IsArithmetic()
}

// isConstant reports whether a parameter is memory that all threads have in common, and that the kernel cannot change.
func (s *stability) isConstant(param int) bool {
	if s.constant == nil {
		s.constant = analysis.Constant(s.kernel)
	}
	role := s.kernel.Params[param].Role
	return s.constant[param] && (role == ir.Array || role == ir.Scalar || role == ir.Table)
}

// isInput reports whether an instruction reads an index, a place or an argument.
// Two such instructions with the same fields have the same value, wherever they stand.
func isInput(v *ir.Value) bool {
	switch v.Op {
	case ir.Index, ir.Place, ir.Builtin, ir.Arg, ir.Extent, ir.Word:
		return true
	}
	return false
}

package plan

// This file finds the kernels that need more than a device has, where Braid cannot work around that.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/target"
)

// needs is what a kernel requires of a device. See [target.Capabilities] for the fields.
type needs struct {
	warpSize    int
	sharedBytes int
	float64     bool
}

// greatestNeeds is the most that any kernel can require.
var greatestNeeds = needs{warpSize: ir.WarpSize, sharedBytes: ir.MaxSharedBytes, float64: true}

func needsOf(k *ir.Kernel) needs {
	n := needs{sharedBytes: k.BytesOf(ir.Shared), float64: usesFloat64(k)}
	if k.UsesWarps() || k.HasReductions() { // the threads of a GPU combine a reduction by shuffles
		n.warpSize = ir.WarpSize
	}
	return n
}

// usesFloat64 reports whether a kernel computes with float64, if only to accumulate a sum of float32.
func usesFloat64(k *ir.Kernel) bool {
	for v := range k.Instrs() {
		if v.Type == ir.F64 {
			return true
		}
	}
	for _, p := range k.Params {
		isFloat64 := func(f ir.Field) bool { return f.Type == ir.F64 }
		if p.Role == ir.Reduction && slices.ContainsFunc(p.Totals(), isFloat64) {
			return true
		}
		if p.Combiner != nil && usesFloat64(p.Combiner) {
			return true
		}
	}
	return false
}

// shortfall describes the first need that a device does not meet, and what the device has
// instead. Both are empty if it meets them all.
func (n needs) shortfall(c *target.Capabilities) (needed, found string) {
	switch {
	case n.warpSize > c.WarpSize:
		return fmt.Sprintf("warps of %d threads", n.warpSize), fmt.Sprintf("a device whose warps have %d", c.WarpSize)
	case n.sharedBytes > c.SharedBytes:
		return fmt.Sprintf("%d bytes of shared memory", n.sharedBytes), fmt.Sprintf("a device with %d", c.SharedBytes)
	case n.float64 && !c.Float64:
		return "float64", "a device without it"
	}
	return "", ""
}

// SupportsEveryKernel reports whether [CheckSupport] can never fail for a device, which need then not call it.
func SupportsEveryKernel(c *target.Capabilities) bool {
	needed, _ := greatestNeeds.shortfall(c)
	return needed == ""
}

// CheckSupport returns an UnsupportedError if t, or a task within it, launches a kernel that
// a device cannot run. The error names the line that made the launch, or else site.
func CheckSupport(t Task, c *target.Capabilities, site errs.Site) (err error) {
	Walk(t, func(part Task) {
		l, isLaunch := part.(*Launch)
		if !isLaunch || err != nil {
			return
		}
		if needed, found := l.Code.needs.shortfall(c); needed != "" {
			err = SiteOf(l, site).Wrap(&errs.UnsupportedError{Feature: "kernel " + l.Code.IR.Name, Needs: needed, Found: found})
		}
	})
	return err
}

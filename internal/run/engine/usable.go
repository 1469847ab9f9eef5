package engine

import "github.com/braid-gpu/braid/internal/plan"

// CanUse reports whether the device's streams could use an adopted buffer just now.
func (d *Device) CanUse(b *plan.Buffer) bool {
	a := allocationOf(b)
	return a.device == d && a.owner == anyone && !a.closed()
}

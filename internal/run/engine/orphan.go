package engine

// This file finds a device for the error of work that was given to no stream at all.

import "github.com/braid-gpu/braid/internal/plan"

// DeviceOf returns the device of an array or event that t uses, or nil if it uses none.
func DeviceOf(t plan.Task) (d *Device) {
	plan.Walk(t, func(part plan.Task) {
		if signal, ok := part.(*plan.Signal); ok {
			d = signal.Event.(*Event).Device
		}
		plan.OwnUses(part, func(u plan.Use) {
			if !u.View.Buffer.IsTemp() {
				d = allocationOf(u.View.Buffer).device
			}
		})
	})
	return d
}

// Told takes back an error that was given to Lost, since a call has returned it after all.
func (d *Device) Told(err error) { d.failures.told(err) }

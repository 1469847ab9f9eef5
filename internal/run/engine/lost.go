package engine

// This file keeps the errors of work that was given to no stream or flow, and so has no wait to go to.

import (
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
	"github.com/braid-gpu/braid/internal/run/event"
	"github.com/braid-gpu/braid/internal/run/memory"
)

// Lose keeps an error for Close to return.
func (d *Device) Lose(err error) { d.shared.Clients.Gates().Lose(err) }

// NoteReported takes back an error that was given to Lose, since a call has returned it after all.
func (d *Device) NoteReported(err error) { d.shared.Clients.Gates().NoteReported(err) }

// LoseTask is [Device.Lose] on the device of an array or event that a task uses. If the task
// uses none, there is no one to tell.
func LoseTask(t plan.Task, err error) {
	var device *client.Registry
	plan.Walk(t, func(part plan.Task) {
		if signal, ok := part.(*plan.Signal); ok {
			device = event.Of(signal).Device()
		}
		plan.OwnUses(part, func(u plan.Use) {
			if !u.View.Buffer.IsTemp() {
				device = memory.Of(u.View.Buffer).Device()
			}
		})
	})
	if device != nil {
		device.Gates().Lose(err)
	}
}

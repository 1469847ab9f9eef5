package core

// This file makes and settles the ops that depend on the kind of device.

import "github.com/braid-gpu/braid/internal/plan"

// Choice returns the op that is one of two, whichever suits the device that it is given to. It fails if either does.
func Choice(onGPU, onCPU Op) Op {
	return NewOp(&plan.Choice{OnGPU: onGPU.task, OnCPU: onCPU.task}, onGPU, onCPU)
}

// HasChoices reports whether the op holds a [Choice].
func (op Op) HasChoices() bool { return op.hasChoices }

// On returns the op as a device runs it, which holds no [Choice]. Streams, flows and graphs call it as they take an op.
func (op Op) On(d *Device) Op {
	if !op.hasChoices {
		return op
	}
	e, err := d.Engine()
	isCPU := err != nil || e.Target().IsCPU() // without a device the op never runs
	chosen := OpOf(plan.Choose(op.task, isCPU))
	chosen.err = op.err
	chosen.shown = op.shown
	return chosen
}

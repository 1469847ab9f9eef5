// Package bystander has methods that share a name with those its kernel calls.
package bystander

import "github.com/braid-gpu/braid/kernel"

type total int

func (total) Identity() total         { return 0 }
func (t total) Combine(u total) total { return t + u }

//braid:kernel
func count(i kernel.Index, r *kernel.Reduce[total]) { r.Add(1) }

type job struct{}

func (job) Combine() { launch() }

func launch() { countOp() }

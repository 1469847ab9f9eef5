// Package optimise rewrites a plan so that it moves less memory and launches less.
//
// pipeline.go lists the passes in their order, and is the place to start reading.
// Each rewrite is in a file that opens with an example:
//
//   - fuse.go makes one launch of several, with fuseguards.go where their ranges differ, and fuserecompute.go where one reads neighbours.
//   - block.go runs several sweeps of a stencil for each pass over memory.
//   - band.go does that on a CPU, a band of rows at a time.
//   - rotate.go removes a loop's copies, by letting arrays trade buffers.
//   - persist.go turns a whole loop into one kernel, and nest.go takes in the loops and branches within it.
//   - fold.go runs a kernel that has no indices at the end of its neighbour.
//
// Each is legal by the accesses of the tasks alone. It changes no byte of any array
// but a temporary, except through the order of float reductions and of atomics.
//
// That must hold beside other work, in this plan or on any stream, which the optimiser
// cannot see. Such work may write any element that the plan leaves alone, read any that
// the plan only reads, and share atomics with it. So no pass may
//
//   - change an element that the original does not, even for a while;
//   - put an old value back into an element that the original may leave alone; or
//   - keep a copy of an element that the original may use only atomically.
package optimise

import (
	"maps"
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// Options is what differs from one planning to the next on a device.
type Options struct {
	// Once is set if the plan will run only once. Only its loops are then changed.
	Once bool
	// HostSteers is set if the host will steer every branch and loop, even if the device could.
	HostSteers bool
	// NoSpareMemory is set if the optimiser may not add temporaries as large as the
	// plan's arrays. A plan whose temporaries did not fit is made again with it.
	NoSpareMemory bool
	// Report, unless it is nil, is told what was done.
	Report *Report
}

// Plan returns an equivalent plan for a device, and leaves p as it is. The cache must be that device's own.
func Plan(p *plan.Plan, device *target.Target, cache *Cache, options Options) *plan.Plan {
	if options.Once && !plan.Contains[*plan.Loop](p.Graph) {
		return p
	}
	o := &optimiser{
		target:       device,
		options:      options,
		cache:        cache,
		report:       options.Report,
		verifier:     newVerifier(p),
		temps:        slices.Clone(p.Temps),
		tempUses:     countTempUses(p),
		newKernels:   map[string]bool{},
		fusedCodes:   map[string]*plan.Code{},
		written:      p.Graph,
		surveys:      map[string]*survey{},
		trialCodes:   map[string]*plan.Code{},
		derivations:  map[*plan.Launch]*derivation{},
		instructions: map[codeInBatch]int{},
	}
	o.report.start(p.Graph)
	better := *p
	better.Graph = o.optimiseGraph(p.Graph, place{repeated: !options.Once, forms: 1})
	better.Temps = o.temps
	o.verifier.checkResult(&better)
	return &better
}

// An optimiser is the state of one planning.
type optimiser struct {
	target   *target.Target
	options  Options
	cache    *Cache
	report   *Report   // nil unless someone will read it
	verifier *verifier // nil except in tests

	// temps is the temporaries of the plan, and those that passes have added.
	temps []*plan.Buffer
	// tempUses counts the uses of each temporary in the original plan. A pass that
	// sees as many knows that it has seen them all. An array that rotates has no entry.
	tempUses map[*plan.Buffer]int
	// newKernels holds the key of each kernel that passes have made, and that must be compiled.
	newKernels map[string]bool
	// fusedCodes holds the fused kernels of this plan, by key.
	fusedCodes map[string]*plan.Code

	// written is the plan's graph as the user wrote it.
	written *plan.Graph
	// fusingAt is the place of the graph that is being fused.
	fusingAt place
	// surveys holds those of the launches that fusion has looked into; see [optimiser.surveyOf].
	surveys map[string]*survey
	// trialCodes holds the kernels that have been built to see whether recomputing pays, by key.
	trialCodes map[string]*plan.Code
	// derivations describes each launch that recomputes others.
	derivations map[*plan.Launch]*derivation
	// instructions holds the results of [optimiser.instructionsOf].
	instructions map[codeInBatch]int
	// steering holds the [steeringViews] of the plan, once they have been needed.
	steering map[*plan.Buffer][]*plan.View
}

func countTempUses(p *plan.Plan) map[*plan.Buffer]int {
	counts := make(map[*plan.Buffer]int, len(p.Temps))
	for _, b := range p.Temps {
		counts[b] = 0
	}
	plan.Uses(p.Graph, func(u plan.Use) {
		if count, isTemp := counts[u.View.Buffer]; isTemp {
			counts[u.View.Buffer] = count + 1
		}
	})
	return counts
}

// newTemp adds a temporary to the plan, and returns all of it. It may be no larger than an array that exists.
func (o *optimiser) newTemp(site errs.Site, name string, elem int, extents ...int) *plan.View {
	v, _ := plan.NewView(site, elem, extents) // which fails only if the size overflows
	v.Buffer.SetName(name)
	o.temps = append(o.temps, v.Buffer)
	return v
}

// reserveKernel counts the kernel with a key among the plan's new ones, and reports whether there was room for it.
func (o *optimiser) reserveKernel(key string) bool {
	most := o.target.Optimiser.MaxNewKernels
	if !o.newKernels[key] && len(o.newKernels) >= most {
		o.report.note(Declined, "some kernels are left as they are: a plan gets at most %d new ones", most)
		return false
	}
	o.newKernels[key] = true
	return true
}

// A checkpoint is how much had been planned and reported at some moment.
type checkpoint struct {
	temps       int
	newKernels  map[string]bool
	reportLines int
}

func (o *optimiser) checkpoint() checkpoint {
	return checkpoint{temps: len(o.temps), newKernels: maps.Clone(o.newKernels), reportLines: o.report.len()}
}

// rollBack takes back the temporaries, kernels and lines of the report that were added since a checkpoint.
func (o *optimiser) rollBack(to checkpoint) {
	o.temps = o.temps[:to.temps]
	o.newKernels = to.newKernels
	o.report.truncate(to.reportLines)
}

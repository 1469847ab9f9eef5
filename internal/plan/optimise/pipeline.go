package optimise

// This file lists the passes. There is a list for a graph and a list for a loop, and each
// calls the other: the first pass of a graph optimises its loops, and a loop's body is a graph.
// So the innermost bodies are finished first. The lists are functions because Go allows
// no such cycle between variables.

import "github.com/braid-gpu/braid/internal/plan"

// graphPasses lists the passes of the outermost graph, of a branch's case, and of a loop's body.
func graphPasses() [5]graphPass {
	return [...]graphPass{
		// A loop may turn into several nodes, so loops come before anything that looks at edges.
		{"loops and branches", (*optimiser).optimiseBodies},
		// Fusion looks at direct edges only, and an empty node would hide two kernels from each other.
		{"remove joins", (*optimiser).removeJoins},
		{"fuse", (*optimiser).fuse},
		// A loop's body stops here, since the loop may become one task. Its own list does the rest.
		//
		// Banding follows fusion, which decides how float sums are grouped and so must not depend on the number of cores.
		{"band chains", (*optimiser).bandChains},
		// Folding is last, since a folded kernel can be neither fused nor a stage of a persistent loop.
		{"fold", (*optimiser).fold},
	}
}

// loopPasses lists the passes of a loop.
func loopPasses() [9]loopPass {
	return [...]loopPass{
		// Blocking takes the body as it was written. If it applies, it leaves nothing for the other passes.
		{"block in time", (*optimiser).blockInTime},
		// A nest needs its inner loops neither persistent nor folded, so it is tried before they are. It runs the other passes itself.
		{"persist a nest", outsideNests((*optimiser).persistNest)},
		// Rotation is first, since fusion would hide a kernel that only copies, and the
		// kernels on either side of a copy may fuse once it has gone. It gives the loop a body for each phase.
		{"rotate", (*optimiser).rotate},
		// The graph passes up to fusion. Fewer kernels make fewer stages, and fewer barriers between them.
		{"fuse bodies", (*optimiser).fuseBodies},
		{"persist", outsideNests((*optimiser).persist)},
		// Only here is it known whether the loop needs a branch to choose its phase, which small copies do not repay.
		{"undo cheap rotation", outsideNests((*optimiser).undoCheapRotation)},
		// Banding is for a CPU, which has no persistent loops. It takes the bodies as they would otherwise run.
		{"band", outsideNests((*optimiser).bandLoop)},
		// Folding is for a loop that has not become persistent, where each launch still costs.
		{"fold bodies", outsideNests((*optimiser).foldBodies)},
		// This joins the bodies into one loop again, with what must come before and after it.
		{"assemble", (*optimiser).assemble},
	}
}

// outsideNests returns a pass that skips the loops of a nest. Those are about to be parts of one kernel.
func outsideNests(pass func(*optimiser, *loopDraft)) func(*optimiser, *loopDraft) {
	return func(o *optimiser, loop *loopDraft) {
		if loop.at.nest == nil {
			pass(o, loop)
		}
	}
}

// A graphPass returns a graph that does what g does, and leaves g as it is.
type graphPass struct {
	name string
	run  func(o *optimiser, g *plan.Graph, at place) *plan.Graph
}

// A loopPass takes a draft a step further.
type loopPass struct {
	name string
	run  func(o *optimiser, loop *loopDraft)
}

// A place is where a graph lies in a plan, as far as that matters to passes.
type place struct {
	// repeated is set if the graph runs often enough to repay compiling new kernels for it.
	repeated bool
	// isDeviceLoopBody is set if the graph is the body of a loop that the device steers alone.
	isDeviceLoopBody bool
	// isInLoop is set if the graph lies within a loop, at any depth.
	isInLoop bool
	// nest is nil unless the graph is to be a part of a persistent nest.
	nest *nestAttempt
	// forms is how many forms of the graph there are, since each loop around it has one for each phase.
	forms int
}

// optimiseGraph runs all the graph passes.
func (o *optimiser) optimiseGraph(g *plan.Graph, at place) *plan.Graph {
	passes := graphPasses()
	return o.runGraphPasses(passes[:], g, at)
}

// optimiseThroughFusion runs the graph passes up to and including fusion, which leaves banding and folding.
func (o *optimiser) optimiseThroughFusion(g *plan.Graph, at place) *plan.Graph {
	passes := graphPasses()
	return o.runGraphPasses(passes[:len(passes)-2], g, at)
}

func (o *optimiser) runGraphPasses(passes []graphPass, g *plan.Graph, at place) *plan.Graph {
	for _, pass := range passes {
		g = pass.run(o, g, at)
		o.verifier.checkGraph(pass.name, g)
	}
	return g
}

// optimiseLoop runs the loop passes, and returns the graph that takes the loop's place.
func (o *optimiser) optimiseLoop(loop *loopDraft) *plan.Graph {
	for _, pass := range loopPasses() {
		pass.run(o, loop)
		o.verifier.checkLoop(pass.name, loop)
		if loop.result != nil {
			break
		}
	}
	return loop.result
}

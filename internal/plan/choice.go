package plan

// This file lets an op, which is made before its device is known, hold an algorithm for each kind of device.

// A Choice is two tasks with the same effect, of which a device runs the one that suits it. It lasts only until
// its op is given to a stream, a flow or a graph. Until then it counts as using all that either task uses.
type Choice struct {
	OnGPU, OnCPU Task
}

func (*Choice) isTask() {}

// Choose returns a task like t in which each [Choice] is replaced with its task for a CPU, or else for a GPU.
func Choose(t Task, isCPU bool) Task {
	return rebuild(t, func(part Task) Task {
		choice, isChoice := part.(*Choice)
		switch {
		case !isChoice:
			return part
		case isCPU:
			return Choose(choice.OnCPU, isCPU)
		}
		return Choose(choice.OnGPU, isCPU)
	})
}

package target

import (
	"reflect"
	"slices"
	"testing"
)

var hopper = Properties{Multiprocessors: 132, ThreadsPerMultiprocessor: 2048, CacheBytes: 50 << 20}

// unset returns the thresholds that a table leaves at zero, or just the name of a group that is all zero.
func unset(table Thresholds) (names []string) {
	for group, rows := range reflect.ValueOf(table).Fields() {
		if rows.IsZero() {
			names = append(names, group.Name)
			continue
		}
		for row, value := range rows.Fields() {
			if value.IsZero() {
				names = append(names, group.Name+"."+row.Name)
			}
		}
	}
	return names
}

func TestEachTableSetsAllThatAppliesToItsKindOfDevice(t *testing.T) {
	gpu := unset(GPU(hopper, Capabilities{}).Thresholds)
	if want := []string{"Bands", "Chunks", "Rows", "Workers"}; !slices.Equal(gpu, want) {
		t.Errorf("the GPU's table leaves out %v, want %v", gpu, want)
	}
	cpu := unset(CPU(Properties{Cores: 4}, Capabilities{}).Thresholds)
	notForCPU := []string{
		"Rotation.BranchBytes", "Persistence", "Nests", "StencilFusion", "Blocking", "Keyed", "Products",
		"Shapes", "Teams", "Batch", "Thread", "Polls", "Driver",
	}
	if !slices.Equal(cpu, notForCPU) {
		t.Errorf("the CPU's table leaves out %v, want %v", cpu, notForCPU)
	}
}

// A float sum on the CPU must have the same bits on any machine.
func TestTheCPUsThresholdsDoNotDependOnItsCores(t *testing.T) {
	few := CPU(Properties{Cores: 1}, Capabilities{})
	many := CPU(Properties{Cores: 96}, Capabilities{})
	if few.Thresholds != many.Thresholds {
		t.Errorf("one core has %+v, and 96 have %+v", few.Thresholds, many.Thresholds)
	}
}

func TestTheGPUsSizesScaleWithIt(t *testing.T) {
	sizes := func(p Properties) []int {
		gpu := GPU(p, Capabilities{})
		return []int{
			gpu.Optimiser.FillingIndices, gpu.Optimiser.SlowBelowIndices, gpu.Persistence.FullBlocksAboveIndices,
			gpu.Shapes.WideIndices, gpu.Shapes.LargeRegisterBudgetThreads, gpu.Shapes.WidePersistentIndices, gpu.Shapes.ReverseAboveBytes,
		}
	}
	half := hopper
	half.Multiprocessors /= 2
	half.CacheBytes /= 2
	for i, size := range sizes(half) {
		if whole := sizes(hopper)[i]; whole != 2*size {
			t.Errorf("size %d is %d on a GPU, and %d on half of it", i, whole, size)
		}
	}
}

// Package trial runs the kernels that package randrows writes. Each must leave the same bytes, or
// the same fault, through the user's function, its row loops and its vector loops, on one core and on several.
//
// Each kernel is a subtest, so -test.run=Rows/k00042 selects one.
package trial

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/cpu/rowloop"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/testing/devicetest"
)

// The kernels use this package's declarations, which need no check against their source.
//
//braid:nosource

// trialsPerKernel is how many sets of sizes and data each kernel gets.
const trialsPerKernel = 4

// A way is a device that runs kernels in one of their forms.
type way struct {
	*braid.Device
	name  string
	cores int
}

func openWay(t *testing.T, form string, cores int) way {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	dev, err := braid.Open("cpu", braid.Optimise(form != "function"))
	devicetest.OK(t, err)
	t.Cleanup(func() { devicetest.OK(t, dev.Close()) })

	// These make small launches behave as large ones do: they have several chunks, which end within rows, and several tiles.
	target := devicetest.TargetOf(t, dev)
	target.Chunks.MinInstructions = 1 << 12
	target.Workers.MinInstructions = 1 << 12
	target.Chunks.Wanted = 5
	target.Rows.TileIndices = 24
	target.Rows.MinTiledRow = 4
	target.Rows.MinRow = 1
	target.Rows.UsesVectors = form == "vectors"
	return way{dev, fmt.Sprintf("%s on %d cores", form, cores), cores}
}

// Run checks some kernels, and prints how many ran in each form.
func Run(t *testing.T, seed uint64, kernels []Kernel) {
	const several = 4
	oracle := openWay(t, "function", 1)
	ways := []way{openWay(t, "function", several), openWay(t, "rows", 1), openWay(t, "rows", several)}
	if rowloop.HasVectors() {
		ways = append(ways, openWay(t, "vectors", 1), openWay(t, "vectors", several))
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(several))

	tally := map[string]int{}
	for _, k := range kernels {
		t.Run(fmt.Sprintf("k%05d", k.number), func(t *testing.T) {
			seen := map[string]bool{"kernels": true}
			for number := range trialsPerKernel {
				c := newCase(rand.New(rand.NewPCG(seed, uint64(k.number*trialsPerKernel+number))), k)
				want := c.run(t, oracle, nil)
				for _, w := range ways {
					c.compare(t, w, oracle, want)
				}
				c.noteForms(t, ways[len(ways)-1], want.fault != nil, seen)
			}
			for what := range seen {
				tally[what]++
			}
		})
	}
	for _, what := range slices.Sorted(maps.Keys(tally)) {
		fmt.Printf("tally %s %d\n", what, tally[what])
	}
}

// noteForms adds to a set how a way runs the case.
func (c *testCase) noteForms(t *testing.T, w way, faults bool, seen map[string]bool) {
	task, err := core.Op(c.op(c.arraysOn(t, w), nil)).Task()
	devicetest.OK(t, err)
	line := devicetest.BackendOf(t, w.Device).Explain(task)[0]
	hasLoops := !strings.HasPrefix(line, "function")
	for what, holds := range map[string]bool{
		"rows":     hasLoops,
		"vectors":  strings.HasPrefix(line, "vectors"),
		"tiles":    strings.Contains(line, "together"),
		"barriers": strings.Contains(line, "barriers"),
		"faults":   faults,
		"caught":   faults && hasLoops,
	} {
		if holds {
			seen[what] = true
		}
	}
}

// A result is what a launch has left.
type result struct {
	arrays [][]byte
	fault  *braid.Fault
}

// run launches the case on new arrays. Given an index, it runs just that.
func (c *testCase) run(t *testing.T, w way, only []int) (r result) {
	arrays := c.arraysOn(t, w)
	err := devicetest.Run(t, w.Device, c.op(arrays, only))
	if errors.As(err, &r.fault) {
		return r
	}
	devicetest.OK(t, err)
	for _, a := range arrays.memory {
		r.arrays = append(r.arrays, devicetest.Get(t, w.Device, a))
	}
	return r
}

func (c *testCase) compare(t *testing.T, w, oracle way, want result) {
	got := c.run(t, w, nil)
	if got.fault != nil && want.fault != nil && w.cores > 1 {
		// Any chunk may be the first to fault.
		if c.kernel.overGrid != nil {
			want.fault = &braid.Fault{Kernel: want.fault.Kernel, File: want.fault.File, Line: want.fault.Line}
			got.fault = &braid.Fault{Kernel: got.fault.Kernel, File: got.fault.File, Line: got.fault.Line}
		} else {
			want = c.run(t, oracle, got.fault.Index)
		}
	}
	if !reflect.DeepEqual(got.fault, want.fault) {
		t.Fatalf("%s, with %v: the faults differ\ngot  %v\nwant %v", w.name, c, got.fault, want.fault)
	}
	for i := range got.arrays {
		if at := c.arrays[i].firstDifference(got.arrays[i], want.arrays[i]); at >= 0 {
			t.Fatalf("%s, with %v: element %d of %s differs", w.name, c, at, c.arrays[i].name)
		}
	}
}

package cuda_test

// These tests are of the tables and the large values that kernels find in device memory.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver/standin"
	"github.com/braid-gpu/braid/internal/plan"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// watchTable returns the set that gets each address at which a kernel finds the table of [letter].
func (r *rig) watchTable() map[uint64]int {
	addresses := map[uint64]int{}
	r.driver.Watch(func(s standin.Sight) {
		for address, memory := range s.Memory {
			if bytes.HasPrefix(memory, []byte("braided!")) {
				addresses[address]++
			}
		}
	})
	return addresses
}

func TestATableLivesOnceAndGoesWithItsLastModule(t *testing.T) {
	r := newRig(t, standin.Config{})
	q := QueueOf(t, r.dev)
	addresses := r.watchTable()
	compiled := r.compile(plan.GraphOf(Distinct(t, spellOp(r.x.Range(), r.x))))
	allocations := r.driver.Handles()["allocation"]

	OK(t, q.Issue(Distinct(t, spellOp(r.x.Range(), r.x)), 0))
	OK(t, q.Issue(Distinct(t, respellOp(r.x.Range(), r.x)), 0))
	r.overflow(q) // which evicts those two
	OK(t, errors.Join(compiled.Launch(q), q.Wait()))
	for _, launches := range addresses {
		if launches != 3 {
			t.Errorf("the launches by the address of their table are %v, want all three at one", addresses)
		}
	}
	if now := r.driver.Handles()["allocation"]; len(addresses) != 1 || now != allocations {
		t.Errorf("the table was seen at %v; there are %d allocations, and were %d", addresses, now, allocations)
	}

	compiled.Close()
	allocations = r.driver.Handles()["allocation"]
	r.overflow(q)
	OK(t, q.Wait())
	if now := r.driver.Handles()["allocation"]; now != allocations-1 {
		t.Errorf("there are %d allocations after its last module has gone, and were %d", now, allocations)
	}
}

func TestNoRoomForATableIsAnErrorThatPasses(t *testing.T) {
	r := newRig(t, standin.Config{})
	s := r.dev.NewStream()
	s.Do(churnOp(r.x.Range(), r.x))
	OK(t, s.Sync(Context(t)))
	addresses := r.watchTable()

	r.driver.Fail("cuMemAllocFromPoolAsync", standin.OutOfMemory, standin.OutOfMemory)
	s.Do(spellOp(r.x.Range(), r.x))
	Fails(t, s.Sync(Context(t)), braid.ErrOutOfMemory, "kernel spell", "table of 8 bytes", "constant_linux_test.go")
	OK(t, Run(t, r.dev, spellOp(r.x.Range(), r.x)))
	if len(addresses) != 1 {
		t.Errorf("the table was seen at %v", addresses)
	}
}

// weightsMark starts the values of these tests, and a serial number ends them.
const weightsMark = 0x5eed_5eed_5eed

func (r *rig) newWeigh(code *plan.Code, serial int) *plan.Launch {
	var w weights
	w[0], w[len(w)-1] = weightsMark, serial
	l := Distinct(r, weighOp(r.x.Range(), r.x, w))
	if code != nil {
		l.Code = code
	}
	return l
}

// watchSerials returns a list that gets the serial number that each kernel finds.
func (r *rig) watchSerials() *[]int {
	serials := new([]int)
	r.driver.Watch(func(s standin.Sight) {
		for _, memory := range s.Memory {
			if binary.LittleEndian.Uint64(memory) == weightsMark {
				*serials = append(*serials, int(binary.LittleEndian.Uint64(memory[8*(len(weights{})-1):])))
			}
		}
	})
	return serials
}

// The stand-in copies as late as it can, so a buffer that is filled again too soon shows.
func TestEachLaunchFindsItsOwnValueAndNothingGrows(t *testing.T) {
	r := newRig(t, standin.Config{})
	q := QueueOf(t, r.dev)
	serials := r.watchSerials()
	code := r.newWeigh(nil, 0).Code
	const launches = 200
	var handles map[string]int
	for serial := range launches {
		OK(t, q.Issue(r.newWeigh(code, serial/2), 0))
		if serial == launches/4 {
			handles = r.driver.Handles()
		}
	}
	OK(t, q.Wait())
	Equal(t, *serials, Sequence(launches, func(i int) int { return i / 2 }))
	if now := r.driver.Handles(); !maps.Equal(now, handles) {
		t.Errorf("the handles were %v, and are %v", handles, now)
	}
	const others = 1 // of the queue's link
	if copies := r.driver.Calls("cuMemcpyAsync"); copies != launches/2+others {
		t.Errorf("%d values took %d copies", launches/2, copies-others)
	}
}

func TestAnUpdateLeavesTheValueOfARunningGraphAlone(t *testing.T) {
	r := newRig(t, standin.Config{})
	q := QueueOf(t, r.dev)
	tracks := q.(backend.Tracks)
	serials := r.watchSerials()
	first := r.newWeigh(nil, 0)
	compiled := r.compile(plan.GraphOf(first))
	defer compiled.Close()
	const launches = 40
	for serial := range launches {
		if serial > 0 && !compiled.Update(plan.GraphOf(r.newWeigh(first.Code, serial))) {
			t.Fatal("the compiled graph cannot be updated")
		}
		OK(t, tracks.LaunchOn(serial%3, compiled))
	}
	OK(t, errors.Join(tracks.Join(), q.Wait()))
	Equal(t, *serials, Sequence(launches, func(i int) int { return i }))

	copies := r.driver.Calls("cuMemcpyAsync")
	OK(t, errors.Join(compiled.Launch(q), q.Wait()))
	if more := r.driver.Calls("cuMemcpyAsync") - copies; more != 0 {
		t.Errorf("launching the same graph again took %d copies", more)
	}
}

func TestAGraphFindsItsValueAfterALaunchThatFailed(t *testing.T) {
	r := newRig(t, standin.Config{})
	q := QueueOf(t, r.dev)
	tracks := q.(backend.Tracks)
	serials := r.watchSerials()
	compiled := r.compile(plan.GraphOf(r.newWeigh(nil, 7)))
	defer compiled.Close()

	r.driver.Fail("cuGraphLaunch", standin.OutOfMemory, standin.OutOfMemory)
	if err := tracks.LaunchOn(1, compiled); !errors.Is(err, braid.ErrOutOfMemory) {
		t.Fatalf("the first launch gave %v", err)
	}
	OK(t, errors.Join(compiled.Launch(q), q.Wait())) // while the value is still to be copied on the other track
	Equal(t, *serials, []int{7})
	OK(t, errors.Join(tracks.Join(), q.Wait()))
}

func TestNoRoomForLocalArraysSaysHowMuchTheyTake(t *testing.T) {
	r := newRig(t, standin.Config{Memory: 8 << 30})
	op := hoardOp(r.x.Range(), r.x)
	const text = "kernel hoard has 65536 bytes of local arrays, which take 16896 MiB"
	Fails(t, Run(t, r.dev, op), braid.ErrOutOfMemory, text)
	_, err := GraphOf(r.dev, op).Instantiate()
	Fails(t, err, braid.ErrOutOfMemory, text)
}

package plan

// This file remembers what has been worked out for the launches of one kernel, and bounds the time
// that goes into more of it for work that runs once.
//
// Finding the zones of a launch takes longer than submitting it. Most programs repeat a few launches, and pay
// once for each. Some never repeat one, since an argument counts the steps. So each kernel has an allowance, which
// every new answer draws on. While it is spent, a caller in a hurry goes without, and that earns a little of it back.

import (
	"bytes"
	"encoding/binary"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

const (
	cachedLaunches = 256 // for each kernel and kind of answer
	cacheProbes    = 4   // the slots in which one answer may be

	// The allowance is in steps, each of which is about the work of surveying one instruction in one zone.
	fullAllowance   = 100_000 // some tens of milliseconds
	launchesPerStep = 8       // so many launches that go without an answer earn one more step
	stepsPerSurvey  = 20      // that an answer takes, however short the kernel
)

// A launchCache holds answers of one kind, by keys that say all that they depend on. It takes no lock.
type launchCache[T any] struct {
	slots [cachedLaunches]atomic.Pointer[cachedAnswer[T]]
	spent atomic.Int64 // of the allowance, times launchesPerStep
}

type cachedAnswer[T any] struct {
	key    []byte
	answer *T
}

// hashOf mixes the words of a key. It has no random seed, so every run of
// a program forgets the same answers, and spends its allowance in the same way.
func hashOf(key []byte) (hash uint64) {
	const oddMultiplier = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio
	for ; len(key) >= 8; key = key[8:] {
		hash = (hash ^ binary.LittleEndian.Uint64(key)) * oddMultiplier
		hash ^= hash >> 32
	}
	return hash * oddMultiplier >> 16
}

// get returns the answer for a key. If it has none, it calls compute, which also returns
// its steps. But it returns nil if the caller is in a hurry and the allowance is spent.
func (c *launchCache[T]) get(key []byte, inHurry bool, compute func() (*T, int)) *T {
	hash := hashOf(key)
	slot := &c.slots[(hash+hash>>32%cacheProbes)%cachedLaunches] // whose answer must go if none is free
	for probe := range uint64(cacheProbes) {
		candidate := &c.slots[(hash+probe)%cachedLaunches]
		cached := candidate.Load()
		if cached == nil {
			slot = candidate
			break
		}
		if bytes.Equal(cached.key, key) {
			return cached.answer
		}
	}
	if inHurry && c.spent.Load() > fullAllowance*launchesPerStep {
		c.spent.Add(-1)
		return nil
	}
	answer, steps := compute()
	if inHurry {
		c.spent.Add(int64(steps) * launchesPerStep)
	}
	slot.Store(&cachedAnswer[T]{key: bytes.Clone(key), answer: answer})
	return answer
}

// usualKeyBytes is enough room for the keys of most launches, so a buffer of that size on the stack saves an allocation.
const usualKeyBytes = 512

func appendInts(key []byte, numbers ...int) []byte {
	for _, n := range numbers {
		key = binary.LittleEndian.AppendUint64(key, uint64(n))
	}
	return key
}

// appendZonesKey appends all that the launch's zones depend on, apart from its code.
func (l *Launch) appendZonesKey(key []byte) []byte {
	key = appendInts(key, l.Range.Lo[:l.Range.Rank]...)
	key = appendInts(key, l.Range.Hi[:l.Range.Rank]...)
	if l.Code.IR.Threaded {
		key = appendInts(key, l.Threads[:]...)
	}
	steering := l.Code.surveyed().steering
	for param, a := range l.Args {
		if a.View != nil {
			key = appendInts(key, a.View.Extents[:l.Code.IR.Params[param].Rank]...)
		} else if steering[param] {
			key = binary.LittleEndian.AppendUint64(key, a.Bits)
		}
	}
	return l.AppendScalarsKey(key)
}

// A surveyedCode is the form of a kernel in which zones are found, and what has been found in it.
type surveyedCode struct {
	kernel   *ir.Kernel
	steering []bool // by parameter; see [analysis.Steering]

	footprints launchCache[launchFootprint]
	races      launchCache[analysis.Race]
}

// isSurveyedInGeneral reports whether a kernel has loops to unroll or local arrays to
// put in registers, which makes its accesses exact. Any other is good as it is.
func (c *Code) isSurveyedInGeneral() bool { return (c.Loops || c.IR.HasLocals()) && !c.IR.Threaded }

func (c *Code) newSurveyedCode() *surveyedCode {
	k := c.IR
	if c.isSurveyedInGeneral() {
		k = c.General()
	}
	return &surveyedCode{kernel: k, steering: analysis.Steering(k)}
}

// zones returns those of a launch, and about how many steps they took.
func (s *surveyedCode) zones(facts ir.Facts) (zones []analysis.Zone, steps int) {
	zones = analysis.Zones(s.kernel, facts)
	steps = len(zones) * s.kernel.Values
	if s.kernel.HasLoops() {
		const visitsOfLoop = 5
		steps *= visitsOfLoop
	}
	return zones, stepsPerSurvey + steps
}

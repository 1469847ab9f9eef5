//go:build linux

package standin

// This file loads PTX, of which it reads only the declarations, and launches kernels.

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
)

// A module stands for a library too.
type module struct {
	kernels []uintptr
	users   int // the graphs, executables and unfinished launches that name its kernels
}

func (*module) kind() string { return "module" }

// A kernel goes with its module.
type kernel struct {
	module     *module
	name       string
	paramSizes []uintptr
	localBytes int64 // for each thread
}

func (*kernel) kind() string { return "" }

// maxArgumentBytes is the most that a kernel's parameters can have in the version of PTX that Braid prints.
const maxArgumentBytes = 4096

func (k *kernel) argumentBytes() (bytes uintptr) {
	for _, size := range k.paramSizes {
		bytes += size
	}
	return bytes
}

// A Launch is a kernel and how it was started.
type Launch struct {
	Kernel      string
	Grid, Block [3]uint32

	kernel *kernel
	words  []uintptr // of its arguments
}

// Launches returns those that have been carried out, in order. Those in the bodies of conditional nodes never are.
func (d *Driver) Launches() []Launch {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.launches)
}

// Loaded reports whether a module has a kernel of a name.
func (d *Driver) Loaded(name string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, o := range d.objects {
		if k, ok := o.(*kernel); ok && k.name == name {
			return true
		}
	}
	return false
}

// newestPTX gives the version of PTX, times ten, that came with each driver.
var newestPTX = map[driver.Version]int{
	12000: 80, 12010: 81, 12020: 82, 12030: 83, 12040: 84, 12050: 85, 12060: 85, 12070: 86, 12080: 87, 12090: 88, 13000: 90,
}

var (
	versionPattern = regexp.MustCompile(`\.version (\d+)\.(\d)`)
	targetPattern  = regexp.MustCompile(`\.target sm_(\d+)`)
	entryPattern   = regexp.MustCompile(`\.entry (\w+)\(([^)]*)\)`)
	paramPattern   = regexp.MustCompile(`\.[bsuf](\d+) \w+(?:\[(\d+)\])?`)
	localPattern   = regexp.MustCompile(`\.local \.align \d+ \.b8 \S+\[(\d+)\]`)
)

// number takes digits that a pattern has matched, or nothing.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// assemble gives the handle of a new module.
func (d *Driver) assemble(out uintptr, text string) Result {
	version := versionPattern.FindStringSubmatch(text)
	target := targetPattern.FindStringSubmatch(text)
	newest, known := newestPTX[d.config.Version]
	switch {
	case d.config.NoCompiler:
		return CompilerNotFound
	case version == nil || target == nil:
		return InvalidPTX
	case known && number(version[1]+version[2]) > newest:
		return UnsupportedPTX
	case number(target[1]) > 10*d.attribute(driver.CapabilityMajor)+d.attribute(driver.CapabilityMinor):
		return InvalidPTX
	case d.config.Version < 12030 && strings.Contains(text, "cudaGraphSetConditional"):
		return InvalidPTX
	}
	localBytes := 0
	for _, local := range localPattern.FindAllStringSubmatch(text, -1) {
		localBytes += number(local[1])
	}
	m := new(module)
	for _, entry := range entryPattern.FindAllStringSubmatch(text, -1) {
		k := &kernel{module: m, name: entry[1], localBytes: int64(localBytes)}
		for _, param := range paramPattern.FindAllStringSubmatch(entry[2], -1) {
			k.paramSizes = append(k.paramSizes, uintptr(number(param[1])/8*max(number(param[2]), 1)))
		}
		if k.argumentBytes() > maxArgumentBytes {
			return InvalidPTX
		}
		m.kernels = append(m.kernels, d.add(k))
	}
	return give(out, d.add(m))
}

func (d *Driver) loadLibrary(a args) Result { return d.assemble(a[0], stringAt(a[1])) }

func (d *Driver) libraryModule(a args) Result {
	d.awaitVacancy()
	find[*module](d, a[1])
	return give(a[0], a[1])
}

func (d *Driver) loadModule(a args) Result {
	d.awaitVacancy()
	return d.assemble(a[0], stringAt(a[1]))
}

func (d *Driver) unloadModule(a args) Result {
	m := find[*module](d, a[0])
	if m.users > 0 {
		d.misuse("the module of %s is unloaded while a graph or a launch needs it", find[*kernel](d, m.kernels[0]).name)
	}
	for _, handle := range m.kernels {
		delete(d.objects, handle)
	}
	return destroy[*module](d, a)
}

func (d *Driver) getFunction(a args) Result {
	for _, handle := range find[*module](d, a[1]).kernels {
		if find[*kernel](d, handle).name == stringAt(a[2]) {
			return give(a[0], handle)
		}
	}
	return NotFound
}

func (d *Driver) functionCount(a args) Result {
	return give(a[0], uint32(len(find[*module](d, a[1]).kernels)))
}

func (d *Driver) listFunctions(a args) Result {
	copy(sliceAt[uintptr](a[0], a[1]), find[*module](d, a[2]).kernels)
	return Success
}

func (d *Driver) functionName(a args) Result { return give(a[0], cString(find[*kernel](d, a[1]).name)) }

// paramInfo gives only the size.
func (d *Driver) paramInfo(a args) Result {
	sizes := find[*kernel](d, a[0]).paramSizes
	if int(a[1]) >= len(sizes) {
		return InvalidValue
	}
	return give(a[3], sizes[a[1]])
}

func (d *Driver) functionAttribute(a args) Result {
	const maxThreads = 0
	if a[1] == maxThreads {
		return give(a[0], int32(1024))
	}
	return give(a[0], int32(0))
}

// newLaunch copies the arguments from an array of pointers to them.
func (d *Driver) newLaunch(function uintptr, grid, block [3]uint32, params uintptr) (Launch, Result) {
	k := find[*kernel](d, function)
	l := Launch{Kernel: k.name, Grid: grid, Block: block, kernel: k}
	threads := block[0] * block[1] * block[2]
	if slices.Contains(grid[:], 0) || threads == 0 || threads > 1024 {
		return l, InvalidValue
	}
	for i, address := range sliceAt[uintptr](params, uintptr(len(k.paramSizes))) {
		l.words = append(l.words, sliceAt[uintptr](address, k.paramSizes[i]/8)...)
	}
	return l, Success
}

// reserveLocal makes room for a kernel's local variables in every thread that the GPU can hold.
func (d *Driver) reserveLocal(k *kernel) bool {
	threads := d.attribute(driver.Multiprocessors) * d.attribute(driver.ThreadsPerMultiprocessor)
	more := max(k.localBytes*int64(threads)-d.memory.local, 0)
	if !d.claim(more) {
		return false
	}
	d.memory.local += more
	return true
}

func (d *Driver) launchKernel(a args) Result {
	grid := [3]uint32{uint32(a[1]), uint32(a[2]), uint32(a[3])}
	block := [3]uint32{uint32(a[4]), uint32(a[5]), uint32(a[6])}
	l, result := d.newLaunch(a[0], grid, block, a[9])
	if result != Success {
		return result
	}
	if !d.reserveLocal(l.kernel) {
		return OutOfMemory
	}
	d.start(l, find[*stream](d, a[8]))
	return Success
}

func (d *Driver) start(l Launch, s *stream) {
	l.kernel.module.users++
	s.enqueue(func() {
		l.kernel.module.users--
		d.checkCleared(l.Kernel, l.words...)
		d.showToWatcher(l)
		d.launches = append(d.launches, Launch{Kernel: l.Kernel, Grid: l.Grid, Block: l.Block})
	})
}

// Package abi is what the files that braid gen writes call. It is not for people.
//
// A generated file defines each kernel with [Define], makes its ops with [Kernel.Op], and runs
// it on a CPU in a loop over a [Chunk]. Users commit those files, so nothing here may change its meaning.
// A kernel that other packages can instantiate is defined with [DefineGeneric].
// A [Lazy] puts those calls off until a kernel's first op.
//
// A kernel is parsed and checked against its source once, by the goroutine that makes its
// first op, while any others wait. After that, making an op takes no lock.
package abi

import (
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"unsafe"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/cpu/emulate"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/migrate"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// A Kernel is the definition of one kernel.
type Kernel struct {
	definition definition
	once       sync.Once // loads the kernel for its first op
	loaded     loaded
}

// A definition is what a generated file says of a kernel.
type definition struct {
	source    *Source // may be nil
	text      string  // of its IR
	native    func(*Chunk)
	combiners []func(total, part []byte)
	variables []*Variable
	rows      *Rows     // may be nil
	instance  *Instance // that the IR is from, or nil
}

// A loaded is a kernel that has been parsed and checked against its source.
type loaded struct {
	ir   *ir.Kernel // nil if it does not parse or cannot be migrated
	code *plan.Code // nil if there is an error
	err  error
}

// Define takes a kernel's IR, which is parsed on first use, the loop that calls it
// on a CPU, and a [Combine] for each kernel.Reduce. The source may be nil.
func Define(from *Source, text string, native func(*Chunk), combiners ...func(total, part []byte)) *Kernel {
	return &Kernel{definition: definition{source: from, text: text, native: native, combiners: combiners}}
}

// prepare takes the types of the arguments of the kernel's first op. It loads the kernel, unless [Find] has.
func (k *Kernel) prepare(types []reflect.Type) {
	if k.loaded.code == nil && k.loaded.err == nil {
		k.loaded = k.definition.load(types)
	}
	if instance := k.definition.instance; instance != nil {
		k.loaded.err = instance.checkLayouts(k.loaded.ir.Name, types)
	}
	if k.loaded.code != nil {
		k.loaded.code.Types = types
	}
}

// typesOf returns the types of a kernel's arguments. Their layouts are the same
// in all of its ops, since each instance of a generic kernel is a [Kernel] of its own.
func typesOf(args []Arg) []reflect.Type {
	types := make([]reflect.Type, len(args))
	for i, arg := range args {
		types[i] = reflect.TypeOf(arg.witness).Elem()
	}
	return types
}

// load needs the types of the arguments only for a file in format 1.
func (d *definition) load(types []reflect.Type) loaded {
	k, err := ir.Parse(d.text)
	if err != nil {
		return loaded{err: fmt.Errorf("%w: %w", errs.ErrInvalid, err)}
	}
	if d.source.isFormat1() && len(types) == len(k.Passed()) {
		k, err = migrate.Kernel(k, types)
		if err != nil {
			return loaded{err: err}
		}
	}
	code, err := d.codeFor(k)
	return loaded{ir: k, code: code, err: err}
}

// codeFor checks a kernel against its source. If that cannot be confirmed, a CPU interprets the IR in place
// of the Go function, which may be newer than what the IR says it reads and writes. Row loops are as old as the IR.
func (d *definition) codeFor(k *ir.Kernel) (*plan.Code, error) {
	if d.source != nil {
		confirmed, err := d.source.check(k)
		if err != nil {
			return nil, fmt.Errorf("kernel %s: %w", k.Name, err)
		}
		if !confirmed {
			code := emulate.Code(k)
			d.addRows(code)
			return code, nil
		}
	}
	native := d.native
	code := plan.NewCode(k, func(c *plan.Chunk) { native(headOf(c)) }, d.combiners...)
	code.OfLibrary = errs.IsOfBraid(reflect.ValueOf(native).Pointer())
	d.addRows(code)
	d.watchVariables(code)
	return code, nil
}

// Kind names the predeclared type under T, by which a generic kernel's instance is found.
func Kind[T any]() string { return reflect.TypeFor[T]().Kind().String() }

// An Arg is an argument for a parameter other than an index.
type Arg struct {
	array *core.Array
	bits  uint64   // of a value that fits; every supported host is little-endian
	words []uint64 // of one that does not
	size  int

	// witness is a nil pointer to the type of the value or the elements. It is cheaper to make than a reflect.Type.
	witness any
}

// Array passes an array or the target of a reduction.
func Array[T any](a *braid.Array[T]) Arg {
	return Arg{array: (*core.TypedArray[T])(a).Untyped(), witness: (*T)(nil)}
}

// Value passes plain data.
func Value[T any](v T) (arg Arg) {
	arg.witness = (*T)(nil)
	arg.size = int(unsafe.Sizeof(v))
	if arg.size > 8 {
		arg.words = make([]uint64, wordsFor(arg.size))
		*(*T)(unsafe.Pointer(&arg.words[0])) = v
	} else {
		*(*T)(unsafe.Pointer(&arg.bits)) = v
	}
	return arg
}

// wordsFor returns how many 8-byte words hold so many bytes.
func wordsFor(bytes int) int { return (bytes + 7) / 8 }

// callerOfConstructor skips the frames of runtime.Callers, Op and a generated constructor.
// Op calls runtime.Callers itself, since each further frame to unwind costs a tenth of a task's time.
const callerOfConstructor = 3

// Op returns the op that runs the kernel over r. Only a generated constructor may call it.
func (k *Kernel) Op(r braid.Range, args ...Arg) braid.Op {
	launch, err := k.bind(args)
	if err == nil {
		launch.Range, launch.Prefix, err = core.Range(r).Indices()
	}
	if err == nil && launch.Range.Rank != launch.Code.IR.Rank {
		err = rankError(launch.Code.IR, launch.Range)
	}
	var call [1]uintptr
	runtime.Callers(callerOfConstructor, call[:])
	return opFor(errs.SiteAt(call[0]), launch, err)
}

func rankError(k *ir.Kernel, r plan.Box) error {
	return errs.Invalid("the range of kernel %s must have %d dimensions, and %v has %d", k.Name, k.Rank, r, r.Rank)
}

// GridOp is Op for a kernel that takes a thread.
func (k *Kernel) GridOp(g braid.Grid, args ...Arg) braid.Op {
	launch, err := k.bind(args)
	if err == nil {
		launch.Range, launch.Threads, err = core.Grid(g).Shape()
	}
	var call [1]uintptr
	runtime.Callers(callerOfConstructor, call[:])
	return opFor(errs.SiteAt(call[0]), launch, err)
}

// opFor returns the op for a launch, or for the error in making it.
func opFor(site errs.Site, launch *plan.Launch, err error) braid.Op {
	if err != nil {
		return braid.Op(core.Failed(site, err))
	}
	return braid.Op(core.NewLaunch(launch, site))
}

// bind returns a launch of the kernel that has its arguments, and no range yet.
func (k *Kernel) bind(args []Arg) (*plan.Launch, error) {
	if k == nil {
		return nil, errs.Invalid("the type arguments of a generic kernel must be numbers or bools")
	}
	k.once.Do(func() { k.prepare(typesOf(args)) })
	kernel := &k.loaded
	if kernel.ir != nil {
		if err := checkSizes(kernel.ir, args); err != nil {
			return nil, err
		}
	}
	if kernel.err != nil {
		return nil, kernel.err
	}
	if v := k.definition.changedVariable(); v != nil {
		return nil, v.changeError(kernel.ir.Name)
	}
	launch := &plan.Launch{Code: kernel.code, Args: make([]plan.Arg, len(args))}
	params := kernel.ir.Passed()
	for i := range params {
		p := &params[i] // a copy would slow every op
		switch {
		case p.Role != ir.Scalar:
			view, err := viewFor(p, args[i].array)
			if err != nil {
				return nil, argumentError(kernel.ir, *p, err)
			}
			launch.Args[i].View = view
		case p.Type != ir.Void:
			launch.Args[i].Bits = p.Type.Canon(args[i].bits)
		default:
			// A struct or an array goes in the launch's values, and its argument is the index of its first word.
			launch.Args[i].Bits = uint64(len(launch.Values))
			if args[i].words == nil {
				launch.Values = append(launch.Values, args[i].bits)
			} else {
				launch.Values = append(launch.Values, args[i].words...)
			}
		}
	}
	return launch, nil
}

// checkSizes notices parameters whose types have changed size, which needs no source.
func checkSizes(k *ir.Kernel, args []Arg) error {
	params := k.Passed()
	if len(args) != len(params) {
		return fmt.Errorf("kernel %s: %w: it has %d arguments for %d parameters; run go generate", k.Name, errs.ErrStale, len(args), len(params))
	}
	for i := range params {
		p := &params[i]
		if args[i].size == sizeOfNil {
			return argumentError(k, *p, errs.Invalid("the pointer is nil"))
		}
		if p.Role == ir.Scalar && args[i].size != p.Size() {
			return argumentError(k, *p, fmt.Errorf("%w: it had %d bytes and now has %d; run go generate", errs.ErrStale, p.Size(), args[i].size))
		}
		if view := args[i].array.Shape(); view != nil && view.Elem != p.Size() {
			return argumentError(k, *p, fmt.Errorf("%w: elements had %d bytes and now have %d; run go generate", errs.ErrStale, p.Size(), view.Elem))
		}
	}
	return nil
}

// argumentError says which argument err is about.
func argumentError(k *ir.Kernel, p ir.Param, err error) error {
	return errs.About("argument "+p.Name+" of kernel "+k.Name, err)
}

// viewFor returns an array with the rank that a parameter has.
func viewFor(p *ir.Param, a *core.Array) (*plan.View, error) {
	if p.Rank == 0 {
		return a.One()
	}
	v, err := a.View()
	switch {
	case err != nil || v.Rank == p.Rank:
		return v, err
	case p.Rank > 1 && v.Rank != v.Buffer.Shape.Rank:
		return nil, errs.Invalid("the view of %v must have %d extents, and has %d", v.Buffer, p.Rank, v.Rank)
	case p.Rank > 1:
		return nil, errs.Invalid("%v must be made with %d extents, and has %d; Reshape and Sub give views of other shapes", v.Buffer, p.Rank, v.Rank)
	case !v.Contiguous():
		return nil, errs.Invalid("a %s view of %v has gaps between its rows, so it cannot be a slice", v.Shape(), v.Buffer)
	}
	return v.Flat(), nil
}

package abi

// This file finds the code of a generic kernel whose constraints allow more than predeclared types.
//
// The kernel's own file has its constructor and its loop for the CPU, both generic:
//
//	var _stepKernel = abi.DefineGeneric(_braidSource.Get(), "example.com/ode", "ode.step", hash, nil)
//
//	func _stepInstance[S System]() *abi.Kernel {
//		if known, ok := abi.Known[func(S)](_stepKernel); ok {
//			return known
//		}
//		return abi.Find[func(S)](_stepKernel, func(chunk *abi.Chunk) { … })
//	}
//
// The IR is in the file of whichever package has a //braid:instantiate line for the type:
//
//	var _ = abi.Instantiate[func(lorenz)](_braidSource.Get(), "example.com/ode", "ode.step", hash, layout, `the IR`)
//
// Neither package can name what the other has not exported. So the two meet in a table, by the
// kernel's name and by a function type that has the type arguments as its parameters.
//
// Both variables are initialised as the program starts. The instance must be in the table before anything
// looks for it, and the kernel's definition hands over the files that its users' stale checks read.
// The definition of a kernel that needs no instance, as one over any type, is in a [Lazy].

import (
	"cmp"
	"fmt"
	"io/fs"
	"reflect"
	"runtime"
	"slices"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/source"
	"github.com/braid-gpu/braid/internal/compile/template"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/run/core"
)

// A kernelName identifies a generic kernel in a program.
type kernelName struct {
	path string // of its package
	name string // with the name of its package, as in ode.step
}

// A Generic is the definition of such a kernel.
type Generic struct {
	kernelName
	source    *Source
	hash      uint64
	templates map[string]string
	variables []*Variable      // that any template reads
	rows      map[string]*Rows // of some templates

	finding sync.Mutex // held while a kernel is loaded
	kernels sync.Map   // those that have been loaded, by the reflect.Type of their type arguments
}

// DefineGeneric takes the path of a kernel's package, its name with that of the package,
// and the hash of its declaration and of the order of its arguments. The templates are its IR
// for the type arguments that need no [Instance], by keys such as "float32,any".
func DefineGeneric(from *Source, path, name string, hash uint64, templates map[string]string) *Generic {
	if from.files != nil {
		libraryFiles.LoadOrStore(path, from.files)
	}
	return &Generic{kernelName: kernelName{path, name}, source: from, hash: hash, templates: templates}
}

// Reading is [Kernel.Reading] for the templates of a kernel.
func (g *Generic) Reading(variables ...*Variable) *Generic {
	g.variables = variables
	return g
}

// libraryFiles has the fs.FS that each package which has defined a [Generic] embeds, by its path.
// The check of an instance in another module falls back on them.
var libraryFiles sync.Map

func filesOfLibrary(path string) fs.FS {
	entry, _ := libraryFiles.Load(path)
	files, _ := entry.(fs.FS)
	return files
}

// An Instance is the IR of a [Generic] for some type arguments.
type Instance struct {
	source    *Source
	hash      uint64
	layout    source.Layout
	text      string
	variables []*Variable
	rows      *Rows
	caller    uintptr // in the generated file
}

type instanceKey struct {
	kernelName
	typeArgs reflect.Type
}

// instances holds all that the program has. Several packages may have one for the same key.
var instances struct {
	sync.Mutex
	byKey map[instanceKey][]*Instance // nil until there is one, so that this package needs no initialising
}

// Instantiate makes an instance known. It takes what [DefineGeneric] does, as that was when
// the IR was compiled, and the hash of the layouts that the arguments had. Only a generated file may call it.
func Instantiate[TypeArgs any](from *Source, path, name string, hash, layout uint64, text string) *Instance {
	var caller [1]uintptr
	runtime.Callers(2, caller[:])
	instance := &Instance{source: from, hash: hash, layout: source.Layout(layout), text: text, caller: caller[0]}
	key := instanceKey{kernelName{path, name}, reflect.TypeFor[TypeArgs]()}

	instances.Lock()
	defer instances.Unlock()
	if instances.byKey == nil {
		instances.byKey = map[instanceKey][]*Instance{}
	}
	instances.byKey[key] = append(instances.byKey[key], instance)
	return instance
}

// Reading is [Kernel.Reading] for an instance.
func (i *Instance) Reading(variables ...*Variable) *Instance {
	instances.Lock()
	defer instances.Unlock()
	i.variables = variables
	return i
}

// instancesFor returns copies, which need no lock.
func instancesFor(key instanceKey) (list []Instance) {
	instances.Lock()
	defer instances.Unlock()
	for _, instance := range instances.byKey[key] {
		list = append(list, *instance)
	}
	return list
}

// Known returns the kernel that [Find] has found for some type arguments, if it has.
// It spares later ops the lock and the allocations of that.
func Known[TypeArgs any](g *Generic) (*Kernel, bool) { return g.known(reflect.TypeFor[TypeArgs]()) }

func (g *Generic) known(typeArgs reflect.Type) (*Kernel, bool) {
	entry, _ := g.kernels.Load(typeArgs)
	k, ok := entry.(*Kernel)
	return k, ok
}

// Find returns the kernel for some type arguments, given the loop and the combiners that [Define]
// takes. If there is none, the result's ops fail. That is not remembered, since a package that
// has yet to be initialised may bring an instance.
func Find[TypeArgs any](g *Generic, native func(*Chunk), combiners ...func(total, part []byte)) *Kernel {
	return g.find(reflect.TypeFor[TypeArgs](), definition{native: native, combiners: combiners})
}

func (g *Generic) find(typeArgs reflect.Type, d definition) *Kernel {
	g.finding.Lock()
	defer g.finding.Unlock()
	if k, ok := g.known(typeArgs); ok {
		return k
	}
	k := &Kernel{definition: d}
	k.loaded = g.load(typeArgs, &k.definition)
	if k.loaded.err == nil {
		g.kernels.Store(typeArgs, k)
	}
	return k
}

// load completes a definition from the first instance that is not stale, or else from a template.
func (g *Generic) load(typeArgs reflect.Type, d *definition) loaded {
	var firstError error
	for _, instance := range instancesFor(instanceKey{g.kernelName, typeArgs}) {
		result := g.loadInstance(instance, d)
		if result.err == nil {
			return result
		}
		firstError = cmp.Or(firstError, result.err)
	}

	args := slices.Collect(typeArgs.Ins())
	var kinds []string
	for _, t := range args {
		kinds = append(kinds, t.Kind().String())
	}
	for key, text := range g.templates {
		if open, ok := template.Match(key, kinds); ok {
			d.source = g.source
			d.text = text
			d.variables = g.variables
			d.rows = g.rows[key]
			return g.loadTemplate(d, args, open)
		}
	}
	if firstError != nil {
		return loaded{err: firstError}
	}
	return loaded{err: g.missingInstance(args)}
}

// loadInstance checks both generated files: the instance's has the IR, and the kernel's passes it its arguments.
func (g *Generic) loadInstance(instance Instance, d *definition) loaded {
	_, name := splitName(g.name)
	if _, err := g.source.check(&ir.Kernel{Name: name}); err != nil {
		return loaded{err: fmt.Errorf("kernel %s of package %s: %w", name, g.path, err)}
	}
	d.source = instance.source
	d.text = instance.text
	d.variables = instance.variables
	d.rows = instance.rows
	result := d.load(nil)
	if result.err == nil && instance.hash != g.hash {
		result.err = fmt.Errorf("kernel %s: %w: %s.%[1]s has changed; run go generate", name, errs.ErrStale, g.path)
	}
	if result.err != nil {
		return loaded{err: instance.blame(result.err)}
	}
	d.instance = &instance
	return result
}

// blame adds to an error which generated file has the instance.
func (i *Instance) blame(err error) error {
	frame, _ := runtime.CallersFrames([]uintptr{i.caller}).Next()
	return fmt.Errorf("the instance in %s: %w", frame.File, err)
}

// checkLayouts notices arguments whose types have changed, which needs no source. A [Layout]
// cannot, since the instance's file may have no name for a type that the library passes.
func (i *Instance) checkLayouts(kernel string, types []reflect.Type) error {
	var layouts []source.Layout
	for _, t := range types {
		if t.Kind() == reflect.Pointer { // see ValueOrPointer
			t = t.Elem()
		}
		layouts = append(layouts, source.LayoutOf(t))
	}
	if source.ListLayout(layouts) == i.layout {
		return nil
	}
	return i.blame(fmt.Errorf("kernel %s: %w: the layout of one of %v has changed; run go generate", kernel, errs.ErrStale, types))
}

// loadTemplate takes a definition whose text is a template, and the positions of the type arguments that it leaves open.
func (g *Generic) loadTemplate(d *definition, args []reflect.Type, open []int) loaded {
	var elements []template.Element
	for _, i := range open {
		if err := core.CheckElementType(args[i]); err != nil {
			return loaded{err: fmt.Errorf("kernel %s%v: %w", g.name, args, err)}
		}
		elements = append(elements, template.Element{Kind: args[i].Kind().String(), Size: int(args[i].Size()), Align: args[i].Align()})
	}
	k, err := ir.Parse(d.text)
	if err == nil {
		k, err = template.Fill(k, elements)
	}
	if err != nil {
		return loaded{err: fmt.Errorf("kernel %s%v: %w: %w", g.name, args, errs.ErrInvalid, err)}
	}
	code, err := d.codeFor(k)
	if err == nil && code.OfLibrary {
		code.SkipFiniteCheck() // the library's templates only move their elements, as a copy does
	}
	return loaded{ir: k, code: code, err: err}
}

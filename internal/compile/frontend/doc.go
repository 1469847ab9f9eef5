// Package frontend compiles the //braid:kernel functions of Go packages to IR.
// Only the braid tool links it.
//
// [Compile] takes five steps, and reports what a kernel cannot do as a [Diagnostic]. The file
// frontend.go has those steps and what they produce. These packages do the parts that stand alone:
//
//	gotype     classifies and measures Go types
//	gossa      answers questions about functions in SSA form
//	writers    finds whether a package writes one of its variables
//	globals    finds the value of a package variable that is a constant, by running its initialiser
//	sorts      the sorts that kernels get in place of those of package slices
//
// # 1. Load the packages
//
// The source need not type-check as a whole, since it calls constructors that have
// yet to be generated.
//
//	load.go          the loaded program, through go/packages
//	parse.go         parses no more than kernels can depend on
//	generated.go     hides the old generated files
//
// # 2. Find the kernels and what they reach
//
// Only the declarations that a kernel reaches must be free of errors, and only
// those are built into go/ssa.
//
//	directive.go     the //braid: comments
//	signature.go     what a kernel's signature may be
//	param.go         how each parameter is passed
//	names.go         which types a constructor can name
//	generic.go       the instances of a generic kernel that its own package compiles
//	instantiate.go   those that a //braid:instantiate line asks for
//	find.go          names instances, and finds one by its name
//	helper.go        checks a //braid:helper, with the made-up arguments of sample.go
//	reach.go         the declarations that kernels reach
//	constraint.go    refuses code that only some builds have
//	machine.go       refuses constants that differ between systems
//
// # 3. Lower each kernel
//
// The IR has numbers and bools, loads and stores that name one of the kernel's
// parameters, and no calls of the user's functions. So lowering inlines every call,
// takes each small struct and array apart into its scalars, and works out what each pointer
// can point to. Four types do that, each in the file of its name:
//
//   - A [value] is a Go value, taken apart.
//   - A [place] is a piece of storage: an argument, a variable, a constant or a function literal.
//   - A [ref] is a pointer, slice, string or function value. It has the set of places that it may
//     lead to, which is known at compile time, and IR values that say where it does lead.
//   - A [cell] holds a value that differs with the path taken, as at a φ-node.
//
// These files drive a lowering:
//
//	lower.go         its state, its attempts and its choices
//	kernel.go        starts on a kernel, and gives it its arguments
//	function.go      the same for a pure function, such as a reduction's method
//	initialiser.go   the same for one instruction that package globals runs
//	frame.go         inlines one call, block by block
//	order.go         Go's order of evaluation, with evaluation.go and writes.go
//	tailcall.go      makes a loop of a function that ends by calling itself
//	tidy.go          runs passes on the result
//
// These lower the language:
//
//	expr.go          operators and conversions, with complex.go
//	call.go          calls and built-in functions
//	print.go         println and panic
//	message.go       leaves out the code that only words a panic or an error
//	slice.go         indexing and slicing, with their checks
//	append.go        append and make
//	string.go        constant strings
//	error.go         the errors that errors.New and fmt.Errorf make
//	bytes.go         conversions between strings and bytes, and searches in them
//	global.go        package variables
//	memory.go        loads, stores and addresses
//	layout.go        sizes and offsets, which in a template depend on a type that a program supplies
//
// These keep large values, and small ones that are indexed at run time, in memory without copying them:
//
//	large.go         stores and compares large structs and arrays
//	copy.go          leaves out a copy, and lets it share the memory of its original
//	assignment.go    does that for variables
//	interference.go  finds the copies that must be made after all
//	partialcopy.go   shortens those to what is read of them
//	spill.go         gives memory to a small value
//
// These lower the functions that are not compiled from their Go source:
//
//	intrinsic.go     chooses among the rest
//	mat.go           the methods of Mat, Vol and Vol4
//	thread.go        those of Thread, with shuffle.go
//	atomic.go        the atomics of packages kernel and sync/atomic
//	reduction.go     reductions, with accumulator.go for local ones and sum.go for a Sum in memory
//	primitive.go     the functions that become a few instructions, with divide.go
//	library.go       those that become calls of the IR's library, which it also compiles
//	sort.go          parts of package slices, with network.go
//
// These refuse a kernel:
//
//	refuse.go        the wording of diagnostics
//	lifetime.go      for a pointer that outlives its loop pass
//	limit.go         for being past a limit, naming what takes it there
//
// # 4. Check each Add on shared memory
//
// A reduction that lies in an array is an ordinary value, so two indices must not add to one.
//
//	sharedadd.go     finds such calls of Add
//	ownership.go     whether an index has an element to itself
//	deduction.go     which values follow from an element's indices
//	collision.go     whether two calls can meet at one element
//	polynomial.go    indices as polynomials
//
// # 5. List the source
//
// A generated file carries a manifest of what it was compiled from, so that a program
// can tell when it is stale. Package source makes that check.
//
//	manifest.go      the declarations that kernels use
//	absence.go       the declarations that must not appear
//	watch.go         the package variables that must not change
//	position.go      positions that survive a change of layout
//	audit.go         checks the manifests of imported packages
package frontend

// Package frontend compiles the //braid:kernel functions of Go packages to IR.
// Only the braid tool links it.
//
// [Compile] takes five steps, and reports what a kernel cannot do as a [Diagnostic].
//
// # 1. Load the packages
//
// The source need not type-check as a whole, since it calls constructors that have
// yet to be generated.
//
//	load.go        the loaded program, through go/packages
//	parse.go       parses no more than kernels can depend on
//	generated.go   hides the old generated files
//
// # 2. Find the kernels and what they reach
//
// Only the declarations that a kernel reaches must be free of errors, and only
// those are built into go/ssa.
//
//	directive.go   the //braid: comments
//	signature.go   what a kernel's signature may be
//	param.go       how each parameter is passed
//	names.go       which types a constructor can name
//	generic.go     the instances of a generic kernel
//	instantiate.go those that a //braid:instantiate line asks for
//	find.go        their names
//	helper.go      checks a //braid:helper, with sample.go
//	reach.go       the declarations that kernels reach
//	constraint.go  refuses code that only some builds have
//	machine.go     refuses constants that differ between systems
//
// # 3. Lower each kernel
//
// The IR has numbers and bools, loads and stores that name one of the kernel's
// parameters, and no calls of the user's functions. So lowering inlines every call,
// takes each small struct and array apart into its scalars, and works out what each pointer
// can point to. Four types do that:
//
//   - A [value] is a Go value, taken apart.
//   - A [place] is a piece of storage: an argument, a variable or a function literal.
//   - A [ref] is a pointer, slice or function value. It has the set of places that it may
//     lead to, which is known at compile time, and IR values that say where it does lead.
//   - A [cell] holds a value that differs with the path taken, as at a φ-node.
//
// The files are:
//
//	kernel.go      starts on a kernel, and gives it its arguments
//	function.go    the same for a reduction's methods and the math library
//	lower.go       the state of a lowering, and its attempts
//	frame.go       inlines one call, block by block
//	expr.go        operators and conversions, with complex.go
//	call.go        calls and built-in functions
//	intrinsic.go   the functions of package kernel, with mat.go, thread.go, shuffle.go, atomic.go and reduction.go
//	primitive.go   the functions that become a few instructions, with divide.go
//	slice.go       indexing and slicing, with their checks
//	string.go      constant strings, and with error.go the errors that are made of them
//	global.go      package variables
//	memory.go      loads, stores and addresses
//	value.go, place.go, ref.go, cell.go    the four types
//	large.go       large structs and arrays, which stay in memory
//	copy.go        leaves out copies of those, with interference.go and assignment.go
//	spill.go       gives memory to a small value that is indexed at run time
//	append.go      append and make
//	tailcall.go    a function that ends by calling itself
//	sort.go        package slices, with package standin
//	limit.go       names what takes a kernel past a limit
//	lifetime.go    refuses a pointer that outlives its loop pass
//	order.go       Go's order of evaluation, with evaluation.go and writes.go
//	types.go       sorts Go types into scalars, composites and references
//	layout.go      their sizes and offsets
//	placeholder.go those that depend on a type which a program supplies
//	refuse.go      the wording of diagnostics
//
// A package variable that a kernel reads must be a constant. These files find its value:
//
//	initialiser.go  decides whether it is one
//	trace.go        whether its package writes it
//	evaluate.go     runs its initialiser, with operation.go, in the memory of object.go
//	table.go        lays out the result
//
// # 4. Check each Add on shared memory
//
// A reduction that lies in an array is an ordinary value, so two indices must not add to one.
//
//	sharedadd.go   finds such calls of Add
//	ownership.go   whether an index has an element to itself
//	deduction.go   which values follow from an element's indices
//	collision.go   whether two calls can meet at one element
//	polynomial.go  indices as polynomials
//
// # 5. List the source
//
// A generated file carries a manifest of what it was compiled from, so that a program
// can tell when it is stale. Package source makes that check.
//
//	manifest.go    the declarations that kernels use
//	absence.go     the declarations that must not appear
//	watch.go       the package variables that must not change
//	position.go    positions that survive a change of layout
//	audit.go       checks the manifests of imported packages
package frontend

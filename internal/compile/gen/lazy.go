package gen

// This file writes variables whose values are made on first use. Those cost a program nothing
// as it starts, and the linker drops the ones that it never reaches; see abi.Lazy.

// lazyVariable declares such a variable. It calls value to write the expression, whose type is typ.
func (w *writer) lazyVariable(name, typ string, value func()) {
	w.printf("var %s = %s.Lazy[%s]{New: func() %[3]s {\nreturn ", name, w.abi(), typ)
	value()
	w.printf("\n}}\n")
}

// lazyValue returns the expression for the value of such a variable.
func lazyValue(name string) string { return name + ".Get()" }

// abiPointer spells a pointer to a type of package abi.
func (w *writer) abiPointer(name string) string { return "*" + w.abi() + "." + name }

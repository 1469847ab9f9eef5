// Package source notices when what a kernel was compiled from has changed.
//
// A GPU runs a kernel's IR, which is as old as the generated file, while the CPU
// calls its Go function, which is as new as the build. So a generated file holds a
// [Manifest] of every declaration that its kernels reach, in any package. On a kernel's
// first use a [Checker] compares the manifest with the source that the program was
// built from. Where it finds that source depends on the package's [Place].
//
// Source cannot show a file that is not embedded, so the generated code also has
// assertions, which fail to compile if a new declaration changes what a name means.
// See [Absence].
//
// The packages of Go and of Braid are not listed. Both promise that their functions
// keep their meaning from release to release, so the old IR and the new function agree.
package source

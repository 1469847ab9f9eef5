package source

import (
	"slices"
	"strings"
)

// The files that braid gen writes.
const (
	PackageFile      = "braid_gen.go"          // a package's kernels
	TestFile         = "braid_gen_test.go"     // those of its tests
	ExternalTestFile = "braid_gen_ext_test.go" // those of its external tests
	HelperFile       = "braid_gen_helper.go"   // the source that other packages' kernels use; see Carried
)

// KernelFiles lists the files that hold kernels.
var KernelFiles = [...]string{PackageFile, TestFile, ExternalTestFile}

// VectorFile returns the name of the file that has the vector loops of one of the KernelFiles.
func VectorFile(name string) string { return strings.Replace(name, "braid_gen", "braid_gen_simd", 1) }

// IsGenerated reports whether braid gen writes files with this name.
func IsGenerated(name string) bool {
	return name == HelperFile || slices.ContainsFunc(KernelFiles[:], func(file string) bool { return name == file || name == VectorFile(file) })
}

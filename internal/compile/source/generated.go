package source

// The files that braid gen writes.
const (
	PackageFile      = "braid_gen.go"          // a package's kernels
	TestFile         = "braid_gen_test.go"     // those of its tests
	ExternalTestFile = "braid_gen_ext_test.go" // those of its external tests
	HelperFile       = "braid_gen_helper.go"   // the source that other packages' kernels use; see Carried
)

// IsGenerated reports whether braid gen writes files with this name.
func IsGenerated(name string) bool {
	return name == PackageFile || name == TestFile || name == ExternalTestFile || name == HelperFile
}

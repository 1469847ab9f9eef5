package gossa

import (
	"go/types"
	"slices"
)

// byteSearches lists the functions of packages bytes and strings that kernels and initialisers can call.
var byteSearches = []string{
	"bytes.Compare", "bytes.Equal", "bytes.HasPrefix", "bytes.HasSuffix", "bytes.IndexByte",
	"strings.Compare", "strings.HasPrefix", "strings.HasSuffix", "strings.IndexByte",
}

// IsByteSearch reports whether fn is one of those functions. They only read their arguments.
func IsByteSearch(fn *types.Func) bool { return slices.Contains(byteSearches, fn.FullName()) }

// Package idioms tests Go that a GPU cannot run as it is written: copies of large arrays,
// append, tail calls, sorting and shuffles of structs. Each test runs on every device present.
package idioms

//go:generate go tool braid gen

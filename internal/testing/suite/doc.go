// Package suite tests the public API. Each test runs on every device present.
package suite

//go:generate go tool braid gen

// Package nests holds the tests of nests of loops and branches that become one kernel, and of stages that run in one block.
package nests

//go:generate go tool braid gen

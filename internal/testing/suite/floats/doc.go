// Package floats tests kernel/math32, kernel/half, the special functions of math, and fast.Tanh and fast.Erf, on every device.
package floats

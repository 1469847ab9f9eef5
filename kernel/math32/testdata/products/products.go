// Package products passes products to the functions of math32, and adds their results. Where Go's
// compiler inlines a function, it could fuse those operations with the function's own.
package products

import "github.com/braid-gpu/braid/kernel/math32"

func sum(a, b float32) float32 { return a + b }

// Calls has one call of each function.
var Calls = []func(x, y float32) float32{
	func(x, y float32) float32 { return math32.Exp(x*y) + y },
	func(x, y float32) float32 { return math32.Exp2(x*y) + y },
	func(x, y float32) float32 { return math32.Expm1(x*y) + y },
	func(x, y float32) float32 { return math32.Log(x*y) + y },
	func(x, y float32) float32 { return math32.Log2(x*y) + y },
	func(x, y float32) float32 { return math32.Log10(x*y) + y },
	func(x, y float32) float32 { return math32.Log1p(x*y) + y },
	func(x, y float32) float32 { return math32.Sin(x*y) + y },
	func(x, y float32) float32 { return math32.Cos(x*y) + y },
	func(x, y float32) float32 { return math32.Tan(x*y) + y },
	func(x, y float32) float32 { return math32.Asin(x*y) + y },
	func(x, y float32) float32 { return math32.Acos(x*y) + y },
	func(x, y float32) float32 { return math32.Atan(x*y) + y },
	func(x, y float32) float32 { return math32.Sinh(x*y) + y },
	func(x, y float32) float32 { return math32.Cosh(x*y) + y },
	func(x, y float32) float32 { return math32.Tanh(x*y) + y },
	func(x, y float32) float32 { return math32.Asinh(x*y) + y },
	func(x, y float32) float32 { return math32.Acosh(x*y) + y },
	func(x, y float32) float32 { return math32.Atanh(x*y) + y },
	func(x, y float32) float32 { return math32.Erf(x*y) + y },
	func(x, y float32) float32 { return math32.Erfc(x*y) + y },
	func(x, y float32) float32 { return math32.Cbrt(x*y) + y },
	func(x, y float32) float32 { return math32.Sqrt(x*y) + y },
	func(x, y float32) float32 { return math32.Abs(x*y) + y },
	func(x, y float32) float32 { return math32.Floor(x*y) + y },
	func(x, y float32) float32 { return math32.Ceil(x*y) + y },
	func(x, y float32) float32 { return math32.Trunc(x*y) + y },
	func(x, y float32) float32 { return math32.Round(x*y) + y },
	func(x, y float32) float32 { return math32.RoundToEven(x*y) + y },
	func(x, y float32) float32 { return math32.Pow(x*y, y*y) + y },
	func(x, y float32) float32 { return math32.Atan2(x*y, y*y) + y },
	func(x, y float32) float32 { return math32.Hypot(x*y, y*y) + y },
	func(x, y float32) float32 { return math32.Mod(x*y, y*y) + y },
	func(x, y float32) float32 { return math32.Remainder(x*y, y*y) + y },
	func(x, y float32) float32 { return math32.Copysign(x*y, y*y) + y },
	func(x, y float32) float32 { return math32.Max(x*y, y*y) + y },
	func(x, y float32) float32 { return math32.Min(x*y, y*y) + y },
	func(x, y float32) float32 { return math32.Dim(x*y, y*y) + y },
	func(x, y float32) float32 { return math32.FMA(x*y, y*y, x*x) + y },
	func(x, y float32) float32 { return math32.Ldexp(x*y, 3) + y },
	func(x, y float32) float32 { return sum(math32.Modf(x * y)) },
	func(x, y float32) float32 { return sum(math32.Sincos(x * y)) },
}

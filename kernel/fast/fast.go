// Package fast offers float32 functions that are mostly one or two instructions
// on a GPU, many times faster than those of package math.
//
// They are approximate there, within the bounds given, and treat subnormal
// arguments and results as zero. On a CPU they are at least as accurate.
package fast

import "math"

// Sqrt returns √x within 2 ulp.
func Sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// Rsqrt returns 1/√x within 2 ulp.
func Rsqrt(x float32) float32 { return float32(1 / math.Sqrt(float64(x))) }

// Rcp returns 1/x within 2 ulp.
func Rcp(x float32) float32 { return 1 / x }

// Div returns x/y within 3 ulp, if |y| < 2**126.
func Div(x, y float32) float32 { return x * Rcp(y) }

// Exp2 returns 2**x within 3 ulp.
func Exp2(x float32) float32 { return float32(math.Exp2(float64(x))) }

// Exp returns e**x within 3 + 2|x| ulp.
func Exp(x float32) float32 { return Exp2(x * math.Log2E) }

// Log2 returns the binary logarithm within 2**-21 or 3 ulp, whichever is more.
func Log2(x float32) float32 { return float32(math.Log2(float64(x))) }

// Log returns the natural logarithm within 2**-21 or 4 ulp, whichever is more.
func Log(x float32) float32 { return Log2(x) * math.Ln2 }

// Pow returns Exp2(y * Log2(x)), which is x**y for x > 0.
func Pow(x, y float32) float32 { return Exp2(y * Log2(x)) }

// Sin returns the sine within 2**-20 for |x| ≤ π. The error grows in proportion beyond.
func Sin(x float32) float32 { return float32(math.Sin(float64(x))) }

// Cos returns the cosine, as accurately as [Sin].
func Cos(x float32) float32 { return float32(math.Cos(float64(x))) }

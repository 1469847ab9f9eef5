package math32

// Each polynomial here is the best of its degree for the function in its comment, found by Remez's
// exchange on 200 points in 30-digit arithmetic. What is minimised, and given as the error, is the
// largest relative effect on the result that the polynomial is for. The coefficients are rounded to
// float32 one at a time from the lowest, and the others are fitted again after each.

// expPoly approximates (exp(r) - 1 - r) / r²
// for r in [-0.347, 0.347], with error 3.1e-09.
func expPoly(r float32) float32 {
	p := fma(0.0013819162, r, 0.00836869)
	p = fma(p, r, 0.041668285)
	p = fma(p, r, 0.16666521)
	return fma(p, r, 0.49999994)
}

// expFinePoly approximates the same more closely,
// for r in [-0.347, 0.347], with error 4.4e-10.
func expFinePoly(r float32) float32 {
	p := fma(0.00019764226, r, 0.0013932346)
	p = fma(p, r, 0.008333543)
	p = fma(p, r, 0.041666493)
	p = fma(p, r, 0.16666666)
	return fma(p, r, 0.5)
}

// exp2Poly approximates (2**f - 1) / f
// for f in [-0.5, 0.5], with error 3.0e-09.
func exp2Poly(f float32) float32 {
	p := fma(0.00015326464, f, 0.0013390806)
	p = fma(p, f, 0.009618506)
	p = fma(p, f, 0.0555036)
	p = fma(p, f, 0.24022648)
	return fma(p, f, 0.6931472)
}

// logPoly approximates (ln(1+f) - f) / f²
// for f in [-0.293, 0.415], with error 4.2e-09.
func logPoly(f float32) float32 {
	p := fma(-0.076319315, f, 0.12914117)
	p = fma(p, f, -0.13242123)
	p = fma(p, f, 0.14179564)
	p = fma(p, f, -0.16608948)
	p = fma(p, f, 0.20002136)
	p = fma(p, f, -0.25001597)
	p = fma(p, f, 0.33333322)
	return fma(p, f, -0.49999988)
}

// logFinePoly approximates (2 atanh(u/2) - u - u³/12) / u⁵, where z = u²,
// for z in [0, 0.118], with error 8.6e-12.
func logFinePoly(z float32) float32 {
	p := fma(0.00045742476, z, 0.0022302405)
	return fma(p, z, 0.012500048)
}

// sinPoly approximates (sin(x) - x) / x³, where z = x²,
// for z in [0, 0.625], with error 4.2e-09.
func sinPoly(z float32) float32 {
	p := fma(-0.00019507839, z, 0.008332106)
	return fma(p, z, -0.16666654)
}

// cosPoly approximates (cos(x) - 1) / x², where z = x²,
// for z in [0, 0.625], with error 1.3e-10.
func cosPoly(z float32) float32 {
	p := fma(2.4430981e-05, z, -0.0013887302)
	p = fma(p, z, 0.041666646)
	return fma(p, z, -0.5)
}

// tanPoly approximates (tan(x) - x) / x³, where z = x²,
// for z in [0, 0.625], with error 1.5e-09.
func tanPoly(z float32) float32 {
	p := fma(0.004467156, z, -9.132902e-05)
	p = fma(p, z, 0.010975686)
	p = fma(p, z, 0.021229357)
	p = fma(p, z, 0.05406992)
	p = fma(p, z, 0.13332577)
	return fma(p, z, 0.33333352)
}

// asinPoly approximates (asin(x) - x) / x³, where z = x²,
// for z in [0, 0.25], with error 4.9e-09.
func asinPoly(z float32) float32 {
	p := fma(0.04215813, z, 0.024184836)
	p = fma(p, z, 0.045469146)
	p = fma(p, z, 0.074953094)
	return fma(p, z, 0.16666752)
}

// atanPoly approximates (atan(x) - x) / x³, where z = x²,
// for z in [0, 1], with error 2.7e-09.
func atanPoly(z float32) float32 {
	p := fma(-0.001783015, z, 0.010869438)
	p = fma(p, z, -0.031098222)
	p = fma(p, z, 0.057882484)
	p = fma(p, z, -0.083993606)
	p = fma(p, z, 0.10950895)
	p = fma(p, z, -0.14264017)
	p = fma(p, z, 0.1999853)
	return fma(p, z, -0.333333)
}

// sinhPoly approximates (sinh(x) - x) / x³, where z = x²,
// for z in [0, 0.121], with error 4.7e-11.
func sinhPoly(z float32) float32 {
	p := fma(0.0001997293, z, 0.008333176)
	return fma(p, z, 0.16666667)
}

// coshPoly approximates (cosh(x) - 1) / x², where z = x²,
// for z in [0, 0.121], with error 1.0e-10.
func coshPoly(z float32) float32 {
	p := fma(0.0013935842, z, 0.041666456)
	return fma(p, z, 0.5)
}

// tanhPoly approximates (tanh(x) - x) / x³, where z = x²,
// for z in [0, 0.391], with error 4.5e-09.
func tanhPoly(z float32) float32 {
	p := fma(-0.005692304, z, 0.02062816)
	p = fma(p, z, -0.05373651)
	p = fma(p, z, 0.13331406)
	return fma(p, z, -0.3333328)
}

// erfPoly approximates erf(x)/x - 1, where z = x²,
// for z in [0, 1], with error 1.4e-09.
func erfPoly(z float32) float32 {
	p := fma(7.80691e-05, z, -0.00079978537)
	p = fma(p, z, 0.005187162)
	p = fma(p, z, -0.026853347)
	p = fma(p, z, 0.11283579)
	p = fma(p, z, -0.37612626)
	return fma(p, z, 0.12837917)
}

// erfTailPoly approximates log₂ erfc(1+t)
// for t in [0, 3], with error 4.5e-09.
func erfTailPoly(t float32) float32 {
	p := fma(0.00020496479, t, -0.0024007796)
	p = fma(p, t, 0.013966063)
	p = fma(p, t, -0.059705053)
	p = fma(p, t, -1.2164011)
	p = fma(p, t, -3.8072214)
	return fma(p, t, -2.6684167)
}

// erfcPoly approximates (1+2x) exp(x²) erfc(x) - 1, where t = 1/(1+2x) - ¼,
// for t in [-0.204, 0.267], with error 8.0e-09.
func erfcPoly(t float32) float32 {
	p := fma(1286.279, t, -286.95227)
	p = fma(p, t, -522.8107)
	p = fma(p, t, 309.80356)
	p = fma(p, t, -46.424088)
	p = fma(p, t, -26.884352)
	p = fma(p, t, 24.479715)
	p = fma(p, t, -9.985259)
	p = fma(p, t, 0.48426276)
	p = fma(p, t, 2.5053468)
	p = fma(p, t, -1.8113256)
	p = fma(p, t, 0.09056683)
	return fma(p, t, 0.28634167)
}

// invCbrtPoly approximates 1/∛m
// for m in [1, 8], with error 1.7e-02.
func invCbrtPoly(m float32) float32 {
	p := fma(-0.0025492327, m, 0.045896195)
	p = fma(p, m, -0.2972004)
	return fma(p, m, 1.2370163)
}

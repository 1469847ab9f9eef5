package mathlib

import "math"

// Each polynomial here interpolates the function in its comment at the
// Chebyshev nodes of the stated interval, one node for each coefficient. The
// interpolation is solved in 80-digit arithmetic and the coefficients are then
// rounded to float64. The error is the largest absolute one on a grid of 400
// points, before that rounding.

// expPoly approximates (exp(r) - 1 - r) / r²
// for r in [-0.347, 0.347], with error 1.4e-18.
func expPoly(r float64) float64 {
	p := math.FMA(2.091477283224809e-09, r, 2.510533724466521e-08)
	p = math.FMA(p, r, 2.755727343657049e-07)
	p = math.FMA(p, r, 2.755725511097889e-06)
	p = math.FMA(p, r, 2.480158732571076e-05)
	p = math.FMA(p, r, 0.00019841269875048905)
	p = math.FMA(p, r, 0.0013888888888883703)
	p = math.FMA(p, r, 0.00833333333332607)
	p = math.FMA(p, r, 0.04166666666666667)
	p = math.FMA(p, r, 0.1666666666666667)
	return math.FMA(p, r, 0.5)
}

// logPoly approximates (2 atanh(u/2) - u) / u³, where z = u²,
// for z in [0, 0.118], with error 3.9e-17.
func logPoly(z float64) float64 {
	p := math.FMA(4.461469559787785e-06, z, 1.8715194379718914e-05)
	p = math.FMA(p, z, 8.87836727709135e-05)
	p = math.FMA(p, z, 0.00043402755933235525)
	p = math.FMA(p, z, 0.0022321428614507973)
	p = math.FMA(p, z, 0.012499999999968184)
	return math.FMA(p, z, 0.08333333333333337)
}

// logFinePoly approximates (2 atanh(u/2) - u - u³/12) / u⁵, where z = u²,
// for z in [0, 0.118], with error 6.0e-20.
func logFinePoly(z float64) float64 {
	p := math.FMA(2.2365133708593644e-07, z, 8.930960202408529e-07)
	p = math.FMA(p, z, 4.069462271512452e-06)
	p = math.FMA(p, z, 1.8780022939163027e-05)
	p = math.FMA(p, z, 8.877840984859653e-05)
	p = math.FMA(p, z, 0.00043402777776657854)
	p = math.FMA(p, z, 0.0022321428571429203)
	return math.FMA(p, z, 0.0125)
}

// sinPoly approximates (sin(x) - x) / x³, where z = x²,
// for z in [0, 0.618], with error 2.1e-17.
func sinPoly(z float64) float64 {
	p := math.FMA(1.5917867766896243e-10, z, -2.5051128211610636e-08)
	p = math.FMA(p, z, 2.7557316085102794e-06)
	p = math.FMA(p, z, -0.00019841269836724904)
	p = math.FMA(p, z, 0.008333333333330925)
	return math.FMA(p, z, -0.16666666666666666)
}

// cosPoly approximates (cos(x) - 1 + x²/2) / x⁴, where z = x²,
// for z in [0, 0.618], with error 1.3e-18.
func cosPoly(z float64) float64 {
	p := math.FMA(-1.1382468815765352e-11, z, 2.087614399539826e-09)
	p = math.FMA(p, z, -2.755731726081361e-07)
	p = math.FMA(p, z, 2.4801587298744625e-05)
	p = math.FMA(p, z, -0.0013888888888887382)
	return math.FMA(p, z, 0.041666666666666664)
}

// asinPoly approximates (asin(x) - x) / x³, where z = x²,
// for z in [0, 0.25], with error 1.5e-17.
func asinPoly(z float64) float64 {
	p := math.FMA(0.028757851367421566, z, -0.014851887071247204)
	p = math.FMA(p, z, 0.01740087944269402)
	p = math.FMA(p, z, 0.005457506718640358)
	p = math.FMA(p, z, 0.01032281435018578)
	p = math.FMA(p, z, 0.011479177415184906)
	p = math.FMA(p, z, 0.013971212973552933)
	p = math.FMA(p, z, 0.017352392720869973)
	p = math.FMA(p, z, 0.02237217294214989)
	p = math.FMA(p, z, 0.030381944138531247)
	p = math.FMA(p, z, 0.04464285714635543)
	p = math.FMA(p, z, 0.07499999999998433)
	return math.FMA(p, z, 0.16666666666666669)
}

// atanPoly approximates (atan(x) - x) / x³, where z = x²,
// for z in [0, 0.25], with error 3.8e-18.
func atanPoly(z float64) float64 {
	p := math.FMA(-0.009215792047089858, z, 0.025006503566489507)
	p = math.FMA(p, z, -0.03806653672057366)
	p = math.FMA(p, z, 0.04628024868570153)
	p = math.FMA(p, z, -0.05240099507994713)
	p = math.FMA(p, z, 0.05879578429582425)
	p = math.FMA(p, z, -0.06666435677235948)
	p = math.FMA(p, z, 0.07692294712540285)
	p = math.FMA(p, z, -0.09090908620322523)
	p = math.FMA(p, z, 0.11111111100917376)
	p = math.FMA(p, z, -0.14285714285599188)
	p = math.FMA(p, z, 0.19999999999999488)
	return math.FMA(p, z, -0.3333333333333333)
}

// sinhPoly approximates (sinh(x) - x) / x³, where z = x²,
// for z in [0, 1], with error 3.5e-19.
func sinhPoly(z float64) float64 {
	p := math.FMA(7.746178593018827e-13, z, 1.6057679623801638e-10)
	p = math.FMA(p, z, 2.5052117695907823e-08)
	p = math.FMA(p, z, 2.7557319191381816e-06)
	p = math.FMA(p, z, 0.00019841269841324198)
	p = math.FMA(p, z, 0.008333333333333299)
	return math.FMA(p, z, 0.16666666666666666)
}

// tanhPoly approximates (tanh(x) - x) / x³, where z = x²,
// for z in [0, 0.391], with error 4.0e-18.
func tanhPoly(z float64) float64 {
	p := math.FMA(6.479872918951109e-06, z, -3.1190227437815513e-05)
	p = math.FMA(p, z, 9.256153036516744e-05)
	p = math.FMA(p, z, -0.00023758584039791723)
	p = math.FMA(p, z, 0.0005896591704308033)
	p = math.FMA(p, z, -0.00145577511739838)
	p = math.FMA(p, z, 0.003592121713787555)
	p = math.FMA(p, z, -0.008863235100297065)
	p = math.FMA(p, z, 0.021869488518873555)
	p = math.FMA(p, z, -0.05396825396789384)
	p = math.FMA(p, z, 0.1333333333333304)
	return math.FMA(p, z, -0.3333333333333333)
}

// erfPoly approximates erf(x)/x - 1, where z = x²,
// for z in [0, 1], with error 7.4e-18.
func erfPoly(z float64) float64 {
	p := math.FMA(-7.795898827002142e-10, z, 1.3720064546777686e-08)
	p = math.FMA(p, z, -1.6208483801871705e-07)
	p = math.FMA(p, z, 1.6447424703317362e-06)
	p = math.FMA(p, z, -1.492473690741966e-05)
	p = math.FMA(p, z, 0.00012055294904839707)
	p = math.FMA(p, z, -0.0008548325975389692)
	p = math.FMA(p, z, 0.0052239776071164225)
	p = math.FMA(p, z, -0.02686617064323777)
	p = math.FMA(p, z, 0.11283791670945006)
	p = math.FMA(p, z, -0.37612638903183543)
	return math.FMA(p, z, 0.12837916709551256)
}

// erfcPoly approximates (1+2x) exp(x²) erfc(x) - 1, where t = (x-4)/(x+4),
// for t in [-0.778, 0.75], with error 3.8e-18.
func erfcPoly(t float64) float64 {
	p := math.FMA(-1.0480028823066282e-08, t, -1.2224327987947465e-08)
	p = math.FMA(p, t, 1.0569019941938832e-07)
	p = math.FMA(p, t, 6.702524794123937e-08)
	p = math.FMA(p, t, -8.225723723053075e-07)
	p = math.FMA(p, t, 2.9955712797870964e-07)
	p = math.FMA(p, t, 5.708652031467455e-06)
	p = math.FMA(p, t, -1.1224731786256908e-05)
	p = math.FMA(p, t, -2.4398987882371195e-05)
	p = math.FMA(p, t, 0.00015062249496010323)
	p = math.FMA(p, t, -0.00019925671231566287)
	p = math.FMA(p, t, -0.0007577734486414568)
	p = math.FMA(p, t, 0.005031969975415802)
	p = math.FMA(p, t, -0.016197734038270357)
	p = math.FMA(p, t, 0.03716751553820968)
	p = math.FMA(p, t, -0.06633036581360682)
	p = math.FMA(p, t, 0.0937328349982863)
	p = math.FMA(p, t, -0.10103906603625376)
	p = math.FMA(p, t, 0.06809705425469482)
	p = math.FMA(p, t, 0.015379652102619027)
	p = math.FMA(p, t, -0.13962111684056253)
	return math.FMA(p, t, 0.2329951186255525)
}

// invCbrtPoly approximates 1/∛m
// for m in [1, 8], with error 1.1e-02.
func invCbrtPoly(m float64) float64 {
	p := math.FMA(0.00045942136455115094, m, -0.010640392770391005)
	p = math.FMA(p, m, 0.0936043080060108)
	p = math.FMA(p, m, -0.4040736946117903)
	return math.FMA(p, m, 1.3097655708093416)
}

package mathlib

// This file holds the polynomials of gamma.go, erfinv.go and bessel.go. They are made
// as those of poly.go are, but in 60-digit arithmetic and with a grid of 120 points.

import "math"

// lgammaPoly approximates (ln Γ(2+r) - (1-γ)r) / r², where γ is Euler's constant,
// for r in [-0.5, 0.5], with error 2.3e-18.
func lgammaPoly(r float64) float64 {
	p := math.FMA(-1.3029870239068415e-07, r, 2.7475390051909663e-07)
	p = math.FMA(p, r, -4.3454173670260496e-07)
	p = math.FMA(p, r, 9.242852225162277e-07)
	p = math.FMA(p, r, -2.043022895180944e-06)
	p = math.FMA(p, r, 4.3828545383846665e-06)
	p = math.FMA(p, r, -9.43891959627718e-06)
	p = math.FMA(p, r, 2.050601970174762e-05)
	p = math.FMA(p, r, -4.492628637818162e-05)
	p = math.FMA(p, r, 9.945761692157133e-05)
	p = math.FMA(p, r, -0.00022315475602710603)
	p = math.FMA(p, r, 0.0005096695196526673)
	p = math.FMA(p, r, -0.00119275391176255)
	p = math.FMA(p, r, 0.002890510330865901)
	p = math.FMA(p, r, -0.007385551028673429)
	p = math.FMA(p, r, 0.02058080842778338)
	p = math.FMA(p, r, -0.0673523010531981)
	return math.FMA(p, r, 0.3224670334241132)
}

// stirlingPoly approximates x × (ln Γ(x) - (x-½) ln(x) + x - ln √(2π)), where z = 1/x²,
// for z in [0, 1/144], with error 5.7e-17.
func stirlingPoly(z float64) float64 {
	p := math.FMA(0.0008096648057023747, z, -0.0005950454143038552)
	p = math.FMA(p, z, 0.0007936503182869272)
	p = math.FMA(p, z, -0.0027777777773661185)
	return math.FMA(p, z, 0.08333333333333327)
}

// erfinvPoly approximates erfinv(x)/x - 1, where t = -ln(1-x²) - 2,
// for t in [-2, 2], with error 8.4e-18.
func erfinvPoly(t float64) float64 {
	p := math.FMA(-3.507373860372127e-17, t, 2.588754081980848e-16)
	p = math.FMA(p, t, 1.2405463427124664e-15)
	p = math.FMA(p, t, -1.9359944914663573e-14)
	p = math.FMA(p, t, 1.7461371271730578e-14)
	p = math.FMA(p, t, 8.436788873381044e-13)
	p = math.FMA(p, t, -4.332123538100541e-12)
	p = math.FMA(p, t, -2.1229189695701383e-11)
	p = math.FMA(p, t, 2.9392177323945675e-10)
	p = math.FMA(p, t, -2.5633931543698625e-10)
	p = math.FMA(p, t, -1.2896049260982421e-08)
	p = math.FMA(p, t, 6.906216086186515e-08)
	p = math.FMA(p, t, 3.169428872991185e-07)
	p = math.FMA(p, t, -4.874470706487834e-06)
	p = math.FMA(p, t, 7.581550375003956e-06)
	p = math.FMA(p, t, 0.0002159377892815121)
	p = math.FMA(p, t, -0.0016921483697710808)
	p = math.FMA(p, t, -0.00196814354178163)
	p = math.FMA(p, t, 0.24976806887075081)
	return math.FMA(p, t, 0.37721521151481846)
}

// erfinvMiddlePoly approximates erfinv(x)/x - s, where s = √-ln(1-x²) and t = s - 2.75,
// for t in [-0.75, 0.75], with error 1.9e-17.
func erfinvMiddlePoly(t float64) float64 {
	p := math.FMA(-2.069208324730045e-08, t, -4.687103751107057e-08)
	p = math.FMA(p, t, 2.4844596086273327e-07)
	p = math.FMA(p, t, -2.314965177438674e-08)
	p = math.FMA(p, t, -1.125627832437584e-06)
	p = math.FMA(p, t, 2.0016147501587064e-06)
	p = math.FMA(p, t, 1.023301188378827e-06)
	p = math.FMA(p, t, -1.0559849901439182e-05)
	p = math.FMA(p, t, 1.608241410049127e-05)
	p = math.FMA(p, t, 1.4494638577863848e-05)
	p = math.FMA(p, t, -9.549486072222306e-05)
	p = math.FMA(p, t, 0.00012013938810049877)
	p = math.FMA(p, t, 0.0001570875813591492)
	p = math.FMA(p, t, -0.0007694569502427342)
	p = math.FMA(p, t, 0.0009185024866175869)
	p = math.FMA(p, t, 0.0009567610483384198)
	p = math.FMA(p, t, -0.0056232466785918)
	p = math.FMA(p, t, 0.011501660640155155)
	p = math.FMA(p, t, -0.016017298396992934)
	p = math.FMA(p, t, 0.017953959851187022)
	p = math.FMA(p, t, -0.004914309758520637)
	return math.FMA(p, t, -0.1667061915417014)
}

// erfinvTailPoly approximates the same, where t = s - 4.75,
// for t in [-1.25, 1.26], with error 2.7e-17.
func erfinvTailPoly(t float64) float64 {
	p := math.FMA(-1.9352961882192007e-12, t, 5.470635417333289e-12)
	p = math.FMA(p, t, 1.0950666608896998e-11)
	p = math.FMA(p, t, -7.38697867243139e-11)
	p = math.FMA(p, t, 1.7083733365916098e-10)
	p = math.FMA(p, t, -2.3001400437868111e-10)
	p = math.FMA(p, t, -1.9881412580283054e-10)
	p = math.FMA(p, t, 2.7491742810094577e-09)
	p = math.FMA(p, t, -1.0884359747448603e-08)
	p = math.FMA(p, t, 2.9828609908766104e-08)
	p = math.FMA(p, t, -6.56378560033113e-08)
	p = math.FMA(p, t, 1.2526169696489936e-07)
	p = math.FMA(p, t, -2.3224669491552973e-07)
	p = math.FMA(p, t, 5.226253764093086e-07)
	p = math.FMA(p, t, -1.685037508074139e-06)
	p = math.FMA(p, t, 6.786248728337958e-06)
	p = math.FMA(p, t, -2.8017191530749444e-05)
	p = math.FMA(p, t, 0.00010545653779884082)
	p = math.FMA(p, t, -0.00030489083210736325)
	p = math.FMA(p, t, 5.441407862106774e-05)
	p = math.FMA(p, t, 0.01032434392247999)
	return math.FMA(p, t, -0.15267370767290658)
}

// hankelP0Poly approximates Hankel's P(x) of order 0, where z = 1/x²,
// for z in [0, 1/64], with error 3.9e-18.
func hankelP0Poly(z float64) float64 {
	p := math.FMA(624282701928.0964, z, -74001452748.55945)
	p = math.FMA(p, z, 4138261193.87895)
	p = math.FMA(p, z, -149745041.60106367)
	p = math.FMA(p, z, 4178650.658926048)
	p = math.FMA(p, z, -106369.46045870287)
	p = math.FMA(p, z, 2981.9543685287936)
	p = math.FMA(p, z, -109.83815573937966)
	p = math.FMA(p, z, 6.07366220329183)
	p = math.FMA(p, z, -0.5725009290352429)
	p = math.FMA(p, z, 0.11215209927188549)
	p = math.FMA(p, z, -0.07031249999990756)
	return math.FMA(p, z, 1.0)
}

// hankelQ0Poly approximates x times Hankel's Q(x) of order 0, where z = 1/x²,
// for z in [0, 1/64], with error 3.4e-17.
func hankelQ0Poly(z float64) float64 {
	p := math.FMA(-5091820855015.199, z, 596807504043.0573)
	p = math.FMA(p, z, -32793923211.21557)
	p = math.FMA(p, z, 1153064987.5553255)
	p = math.FMA(p, z, -30645688.337830044)
	p = math.FMA(p, z, 718765.2515273255)
	p = math.FMA(p, z, -17751.537668926692)
	p = math.FMA(p, z, 549.7370378950051)
	p = math.FMA(p, z, -24.377158046034186)
	p = math.FMA(p, z, 1.7277231532670674)
	p = math.FMA(p, z, -0.22710799873287352)
	p = math.FMA(p, z, 0.07324218749918601)
	return math.FMA(p, z, -0.12499999999999996)
}

// hankelP1Poly approximates Hankel's P(x) of order 1, where z = 1/x²,
// for z in [0, 1/64], with error 4.1e-18.
func hankelP1Poly(z float64) float64 {
	p := math.FMA(-662944464443.04, z, 78640464506.5695)
	p = math.FMA(p, z, -4402702054.151175)
	p = math.FMA(p, z, 159622979.62233248)
	p = math.FMA(p, z, -4469688.330766841)
	p = math.FMA(p, z, 114482.25187580986)
	p = math.FMA(p, z, -3242.9874033864744)
	p = math.FMA(p, z, 121.4087798026004)
	p = math.FMA(p, z, -6.883512855247047)
	p = math.FMA(p, z, 0.6765920683809837)
	p = math.FMA(p, z, -0.1441955562838084)
	p = math.FMA(p, z, 0.11718749999990227)
	return math.FMA(p, z, 1.0)
}

// hankelQ1Poly approximates x times Hankel's Q(x) of order 1, where z = 1/x²,
// for z in [0, 1/64], with error 3.6e-17.
func hankelQ1Poly(z float64) float64 {
	p := math.FMA(5395104276347.699, z, -632746502900.3947)
	p = math.FMA(p, z, 34802635624.50455)
	p = math.FMA(p, z, -1225687309.3562593)
	p = math.FMA(p, z, 32669064.959949482)
	p = math.FMA(p, z, -770128.8021366234)
	p = math.FMA(p, z, 19184.816986959333)
	p = math.FMA(p, z, -602.158062931964)
	p = math.FMA(p, z, 27.245270743903347)
	p = math.FMA(p, z, -1.9935271449442176)
	p = math.FMA(p, z, 0.277576443392803)
	p = math.FMA(p, z, -0.102539062499141)
	return math.FMA(p, z, 0.37499999999999994)
}

package math32

// Constants too precise for one float32 are sums of parts. Each part is the
// float32 nearest to what the parts before it leave over.
const (
	ln2Hi      = 0x1.62e43p-1
	ln2Lo      = -0x1.05c61p-29
	log2EHi    = 0x1.715476p+0
	log2ELo    = 0x1.4ae0cp-26
	log10EHi   = 0x1.bcb7b2p-2
	log10ELo   = -0x1.5b235ep-27
	log10Of2Hi = 0x1.344136p-2
	log10Of2Lo = -0x1.ec10cp-27
	halfPiHi   = 0x1.921fb6p+0
	halfPiLo   = -0x1.777a5cp-25
	halfPiRest = -0x1.ee59dap-50
	twelfthHi  = 0x1.555556p-4
	twelfthLo  = -0x1.555556p-29
)

// These are the first 192 bits of 2/π after the binary point.
const (
	twoOverPi1 = 0xa2f9836e4e441529
	twoOverPi2 = 0xfc2757d1f534ddc0
	twoOverPi3 = 0xdb6295993c439041
)

package mathlib

// Constants too precise for one float64 are sums of parts. Each part is the
// float64 nearest to what the parts before it leave over.
const (
	ln2Hi      = 0x1.62e42fefa39efp-1
	ln2Lo      = 0x1.abc9e3b39803fp-56
	log2EHi    = 0x1.71547652b82fep+0
	log2ELo    = 0x1.777d0ffda0d24p-56
	log10EHi   = 0x1.bcb7b1526e50ep-2
	log10ELo   = 0x1.95355baaafad3p-57
	log10Of2Hi = 0x1.34413509f79ffp-2
	log10Of2Lo = -0x1.9dc1da994fd21p-59
	halfPiHi   = 0x1.921fb54442d18p+0
	halfPiLo   = 0x1.1a62633145c07p-54
	halfPiRest = -0x1.f1976b7ed8fbcp-110
	fifthHi    = 0x1.999999999999ap-3
	fifthLo    = -0x1.999999999999ap-57
	twelfthHi  = 0x1.5555555555555p-4
	twelfthLo  = 0x1.5555555555555p-58
)

// twoOverPiWord returns word i of the binary expansion of 2/π, which is
// floor(2**(64i) × 2/π) mod 2**64, for i up to 19. Word 0 is the integer part.
func twoOverPiWord(i int32) uint64 {
	switch i {
	case 1:
		return 0xa2f9836e4e441529
	case 2:
		return 0xfc2757d1f534ddc0
	case 3:
		return 0xdb6295993c439041
	case 4:
		return 0xfe5163abdebbc561
	case 5:
		return 0xb7246e3a424dd2e0
	case 6:
		return 0x06492eea09d1921c
	case 7:
		return 0xfe1deb1cb129a73e
	case 8:
		return 0xe88235f52ebb4484
	case 9:
		return 0xe99c7026b45f7e41
	case 10:
		return 0x3991d639835339f4
	case 11:
		return 0x9c845f8bbdf9283b
	case 12:
		return 0x1ff897ffde05980f
	case 13:
		return 0xef2f118b5a0a6d1f
	case 14:
		return 0x6d367ecf27cb09b7
	case 15:
		return 0x4f463f669e5fea2d
	case 16:
		return 0x7527bac7ebe5f17b
	case 17:
		return 0x3d0739f78a5292ea
	case 18:
		return 0x6bfb5fb11f8d5d08
	case 19:
		return 0x56033046fc7b6bab
	}
	return 0
}

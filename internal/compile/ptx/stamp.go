package ptx

import (
	"fmt"
	"structs"
	"unsafe"
)

// EntryStamp is the kernel of [StampModule], for one thread. Its words are the address of a [Link], and the word to log.
const EntryStamp = "braid_stamp"

// Claims is the device memory that a link's Claim leads to.
type Claims struct {
	_ structs.HostLayout
	Failure
	Stamps   uint32 // the entries of the log that are taken
	StampLog uint64 // the address of page-locked entries
}

// A StampEntry is complete once neither field is 0.
type StampEntry struct {
	_          structs.HostLayout
	Word, Time uint64
}

// StampModule returns the PTX of the kernel that logs the time, unless the log is full.
func StampModule(capacity int) string {
	return preamble + fmt.Sprintf(`.visible .entry %[1]s(.param .align 8 .b8 args[16])
{
	.reg .b64 link, word, now, claims, log;
	.reg .b32 entry;
	.reg .pred full;
	mov.u64 now, %%globaltimer;
	ld.param.u64 link, [args];
	ld.param.u64 word, [args+8];
	ld.global.u64 claims, [link];
	ld.global.u64 log, [claims+%[3]d];
	atom.global.add.u32 entry, [claims+%[2]d], 1;
	setp.ge.u32 full, entry, %[4]d;
	@full st.global.u32 [claims+%[2]d], %[4]d;
	@full ret;
	mad.wide.u32 log, entry, %[5]d, log;
	st.volatile.global.v2.u64 [log], {word, now};
	ret;
}
`, EntryStamp, unsafe.Offsetof(Claims{}.Stamps), unsafe.Offsetof(Claims{}.StampLog), capacity, unsafe.Sizeof(StampEntry{}))
}

package ptx

import (
	"fmt"
	"unsafe"
)

// EntryClock is the kernel of [ClockModule], for one thread. Its word is the address of a [Mailbox].
const EntryClock = "braid_clock"

// ClockModule returns the PTX of the kernel that writes the device's time to a mailbox.
// It is no part of [ControlModule], which a driver without conditional nodes cannot load.
func ClockModule() string {
	return preamble + fmt.Sprintf(`.visible .entry %s(.param .align 8 .b8 args[8])
{
	.reg .b64 mailbox, now;
	ld.param.u64 mailbox, [args];
	mov.u64 now, %%globaltimer;
	st.global.u64 [mailbox+%d], now;
	ret;
}
`, EntryClock, unsafe.Offsetof(Mailbox{}.Clock))
}

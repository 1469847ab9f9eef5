package ptx

import (
	"fmt"
	"unsafe"
)

// EntryGuard is the kernel of [GuardModule], for one thread. Its words are a
// conditional node's handle and the address of a [Link].
const EntryGuard = "braid_guard"

// GuardModule returns the PTX of the kernel that lets a conditional node run unless its stream has a fault.
func GuardModule() string {
	return preamble + decideFunctions() + fmt.Sprintf(`
.visible .entry %s(.param .align 8 .b8 args[16])
{
	.reg .b64 handle, link, claims;
	.reg .b32 fault, run;
	.reg .pred sound;
	ld.param.u64 handle, [args];
	ld.param.u64 link, [args+8];
	ld.global.u64 claims, [link+%d];
	ld.global.u32 fault, [claims+%d];
	setp.eq.u32 sound, fault, 0;
	selp.b32 run, 1, 0, sound;
	call.uni decide, (handle, run);
	ret;
}
`, EntryGuard, unsafe.Offsetof(Link{}.Claim), unsafe.Offsetof(Failure{}.State))
}

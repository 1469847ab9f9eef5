package requests

import _ "github.com/braid-gpu/braid/internal/compile/frontend/testdata/requests/lib"

type good struct{}

func (good) Step() int { return 1 }

type byPointer struct{}

func (*byPointer) Step() int { return 1 }

var value good

//braid:instantiate lib.step[good]

//braid:instantiate // want takes one kernel with its type arguments

//braid:instantiate lib.step // want takes one kernel with its type arguments

//braid:instantiate lib.step[good], lib.step[good] // want takes one kernel

//braid:instantiate a.b.step[good] // want takes one kernel

//braid:instantiate ode.step[good] // want imports no package named ode; import it

//braid:instantiate step[good] // want step is not a kernel; package requests has no generic kernels

//braid:instantiate lib.stepOp[good] // want the generic kernels of package lib are step, inferred

//braid:instantiate lib.NoKernel[good] // want lib.NoKernel is not a kernel

//braid:instantiate lib.plain[good] // want needs no instance

//braid:instantiate lib.step[god] // want undefined: god

//braid:instantiate lib.step[value] // want value is not a type

//braid:instantiate lib.step[int] // want cannot instantiate step[S lib.System] … missing method Step

//braid:instantiate lib.step[byPointer] // want method Step has pointer receiver

//braid:instantiate lib.step[good, good] // want cannot instantiate … 2 type arguments

//braid:instantiate lib.step[lib.hidden] // want hidden not exported

//braid:instantiate lib.inferred[lib.Getter] // want must name hidden of package … move this line there

//braid:instantiate lib.step[twin.Model] // want a/twin and … b/twin have a Model; import the one

// braid:instantiate lib.step[good] // want unknown directive

//braid:kernel
func arrayOfMaps(s [2]*int, m [2]map[int]int) {} // want m has type map[int]int

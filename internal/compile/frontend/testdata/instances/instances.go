package instances

import "github.com/braid-gpu/braid/kernel"

type system interface{ step() int }

//braid:instantiate run[usesMap]
//braid:instantiate run[*counter]
//braid:instantiate hold[holdsSlice]

//braid:kernel
func run[S system](i kernel.Index, s S, x []int) { x[i] = s.step() }

//braid:kernel
func hold[S system](s S) {} // want s has type instances.holdsSlice … not plain data

type usesMap struct{}

func (usesMap) step() int { return map[int]int{}[0] } // want maps are not supported

type counter struct{ n int }

func (c *counter) step() int {
	c.n++ // want may write what s points to
	return c.n
}

type holdsSlice struct{ data []int }

func (h holdsSlice) step() int { return h.data[0] }

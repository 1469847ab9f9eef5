package cuda_test

//go:generate go tool braid gen

import "github.com/braid-gpu/braid/kernel"

//braid:kernel
func churn(i kernel.Index, x []int) { x[i]++ }

//braid:kernel
func rare(i kernel.Index, x []int) { x[i]-- }

// gather has a check that no launch can prove.
//
//braid:kernel
func gather(i kernel.Index, dst, from []int) { dst[i] = from[from[i]] }

//braid:kernel
func chatter(x *int) { println(*x) }

func letter(n int) int {
	letters := [8]byte{'b', 'r', 'a', 'i', 'd', 'e', 'd', '!'}
	return int(letters[n&7])
}

//braid:kernel
func spell(i kernel.Index, x []int) { x[i] = letter(x[i]) }

//braid:kernel
func respell(i kernel.Index, x []int) { x[i] += letter(i) }

type weights [8192]int

//braid:kernel
func weigh(i kernel.Index, x []int, w weights) { x[i] = w[x[i]&8191] }

//braid:kernel
func hoard(i kernel.Index, x []int) {
	var counts [8192]int
	counts[x[i]&8191]++
	x[i] = counts[i&8191]
}

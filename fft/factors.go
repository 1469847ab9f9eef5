package fft

// This file factors lengths.

import "slices"

func product(factors []int) int {
	p := 1
	for _, factor := range factors {
		p *= factor
	}
	return p
}

// smallFactors returns the prime factors of n up to a limit, in ascending order, and the product of the others.
func smallFactors(n, limit int) (primes []int, others int) {
	for p := 2; p <= limit; p++ {
		for n%p == 0 {
			primes = append(primes, p)
			n /= p
		}
	}
	return primes, n
}

// split returns a few factors of n, of about the same size and none above a limit, in descending order.
// For 1,000 they are 10, 10, 10 with a limit of 10, and 40, 25 with one of 100. No prime factor of n may exceed largestRadixPrime.
func split(n, limit int) []int {
	primes, _ := smallFactors(n, largestRadixPrime)
	for count := 1; count < len(primes); count++ {
		factors := slices.Repeat([]int{1}, count)
		for _, p := range slices.Backward(primes) {
			factors[slices.Index(factors, slices.Min(factors))] *= p
		}
		if slices.Max(factors) <= limit {
			slices.Sort(factors)
			slices.Reverse(factors)
			return factors
		}
	}
	slices.Reverse(primes)
	return primes
}

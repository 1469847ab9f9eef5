// Package deep is called by package chain.
package deep

type Cache struct{}

func (Cache) Lookup(key int) int {
	return fetch(key)
}

func fetch(key int) int {
	return map[int]int{}[key]
}

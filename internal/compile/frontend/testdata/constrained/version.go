//go:build go1.21

package constrained

func modern() int { return 21 }

//braid:kernel
func versioned() {}

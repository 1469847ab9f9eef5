package constrained

//braid:kernel
func plan9() {} // want kernel plan9 … build constraint

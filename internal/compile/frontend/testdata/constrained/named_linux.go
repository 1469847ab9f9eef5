package constrained

//braid:kernel
func linux() {} // want kernel linux … build constraint

package drivers

import "github.com/braid-gpu/braid/kernel/half"

//braid:kernel
func roundToBFloat16(x float32, out *half.BFloat16) { *out = half.NewBFloat16(x) }

package target

// StencilFusion says when kernels that differ in range, or read their neighbours, are fused.
type StencilFusion struct{}

// setStencilFusion fills in the rows of a GPU's table for such kernels.
func (t *Thresholds) setStencilFusion(Properties) {}

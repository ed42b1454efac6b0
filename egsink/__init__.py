"""An equality-saturation optimizer for MLIR control flow."""

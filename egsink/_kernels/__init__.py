"""The price of a graph, by the kernels that XLA will make of it on the CPU."""

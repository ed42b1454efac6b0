"""The terms of a program and the nodes of an e-graph, which the later layers share."""

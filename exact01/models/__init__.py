"""Models built on the linear solver: bases, feature subsets, constrained weights and several classes."""

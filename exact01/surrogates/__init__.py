"""Convex stand-ins for the 0-1 loss: their minimisers, and how far those fall from the optimum."""

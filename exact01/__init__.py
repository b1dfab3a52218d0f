"""The classifier with the fewest training errors, and the proof that none does better."""

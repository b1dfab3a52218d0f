"""The fewest-errors linear problem and its engines."""

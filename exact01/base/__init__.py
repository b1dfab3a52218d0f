"""Results, rules, errors, limits and exact numbers: what every other layer shares."""

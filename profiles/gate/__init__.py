"""The gate: pure functions from a candidate, current memories and a policy to a decision."""

"""Signed news of what changed, sent to the addresses that a project names."""

"""What mem0's platform clients send and expect, served under /mem0."""

"""Adapters for what people already use, over the same write, recall and erasure functions."""

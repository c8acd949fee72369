"""Erasure of any scope. Callers start at `requests`; `workflow` lists the steps."""

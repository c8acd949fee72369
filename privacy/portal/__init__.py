"""The my-memories page."""

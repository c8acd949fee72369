"""The Model Context Protocol: five tools over one user's memories."""

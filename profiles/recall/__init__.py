"""The read side: rank a subject's memories, word the context, and learn from feedback."""

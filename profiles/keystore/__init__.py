"""The key store: a database of its own, so that keys are backed up and destroyed apart."""

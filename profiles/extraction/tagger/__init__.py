"""The trained model that marks claims in a turn; training/ builds its weights."""

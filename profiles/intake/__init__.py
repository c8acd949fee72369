"""From accepting messages and events to writing what they hold."""

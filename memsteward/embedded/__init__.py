"""The Postgres and Valkey servers that run inside a home when no external ones are named."""

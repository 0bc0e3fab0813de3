"""Kafka. `client` is the thin interface that both libraries are put behind; all logic lives above it."""

"""Settings in, parts wired together."""

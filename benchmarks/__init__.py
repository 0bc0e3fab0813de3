"""Speed and memory, measured beside the alternatives. `make bench` runs them; docs/performance.md has the method."""

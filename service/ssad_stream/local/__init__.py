"""Both roles in one process, without a broker: files, pipes, replays and the demo."""

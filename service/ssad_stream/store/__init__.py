"""Where the learner keeps its state."""

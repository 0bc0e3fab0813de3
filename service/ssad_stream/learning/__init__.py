"""The learner: it owns the window, the queue, the labels and the models."""

from ssad_stream.learning.learner import Learner
from ssad_stream.learning.retrainer import BackgroundRetrainer, InlineRetrainer, Retrainer

__all__ = ["BackgroundRetrainer", "InlineRetrainer", "Learner", "Retrainer"]

"""The scorer: batches in, results out, and digests for the learner."""

from ssad_stream.scoring.scorer import Output, Scorer
from ssad_stream.scoring.stats import ScorerStats

__all__ = ["Output", "Scorer", "ScorerStats"]

"""Which events to ask about."""

from ssad_stream.active.questions import ask

__all__ = ["ask"]

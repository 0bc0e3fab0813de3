"""Streaming anomaly detection that learns from a few labels."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ssad_stream.estimator import SSAD

__all__ = ["SSAD"]


def __getattr__(name: str) -> object:
    # On first use, so that the command starts without numpy.
    if name == "SSAD":
        from ssad_stream.estimator import SSAD

        return SSAD
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

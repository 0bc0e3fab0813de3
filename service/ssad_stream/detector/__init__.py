"""The immutable fitted value: fit, score, reasons, to and from bytes."""

from ssad_stream.detector.detector import Detector, Scored
from ssad_stream.detector.fitting import fit, fit_table

__all__ = ["Detector", "Scored", "fit", "fit_table"]

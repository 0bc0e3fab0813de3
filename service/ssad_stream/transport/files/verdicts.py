"""Labels as people and data sets spell them."""

import unicodedata

from ssad_stream.features.values import MISSING_NUMBER, spell
from ssad_stream.records import Verdict

_ANOMALY = (
    *("anomaly", "anomalous", "abnormal", "outlier", "attack", "malicious", "fraud", "bad", "positive"),
    *("true positive", "tp", "1", "1.0", "true", "t", "yes", "y"),
)
_NORMAL = (
    *("normal", "nominal", "inlier", "benign", "legit", "legitimate", "ok", "good", "negative"),
    *("false positive", "false alarm", "fp", "0", "0.0", "false", "f", "no", "n"),
)
_VERDICTS: dict[str, Verdict] = {**dict.fromkeys(_ANOMALY, "anomaly"), **dict.fromkeys(_NORMAL, "normal")}


def read_verdict(value: object) -> Verdict | None:
    """Return None for a missing label, and raise ValueError for one that is not understood."""
    word = unicodedata.normalize("NFKC", spell(value)).strip().casefold()
    if word in MISSING_NUMBER or word in ("unknown", "unlabelled", "unlabeled"):
        return None
    if verdict := _VERDICTS.get(word.rstrip(".").replace("_", " ").replace("-", " ")):
        return verdict
    # Tools disagree on which class -1 is, and so on what 1 beside it means.
    raise ValueError(f"{spell(value)[:60]!r} is not a label: write anomaly or 1, and normal or 0")

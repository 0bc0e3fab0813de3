"""Names for the kinds of array that the model passes around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Vectors = NDArray[np.float32]  # one row an event
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
Signs = NDArray[np.int8]  # one for each event: NORMAL, ANOMALY or UNLABELLED

NORMAL, ANOMALY, UNLABELLED = 1, -1, 0

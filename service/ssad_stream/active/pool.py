"""What a choice of questions rests on."""

from typing import NamedTuple

from ssad_stream.model.arrays import Floats, Signs, Vectors


class Pool(NamedTuple):
    vectors: Vectors  # of the unlabelled events, in the kernel's space
    margins: Floats  # their scores, less the threshold
    labelled: Vectors
    signs: Signs  # of the labelled

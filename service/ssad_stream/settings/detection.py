"""The model and the choice of questions."""

from typing import Literal

from pydantic import Field

from ssad_stream.settings.fields import FieldSettings

Strategy = Literal["auto", "margin", "cluster", "combined", "random"]


class DetectionSettings(FieldSettings):
    seed: int = Field(0, ge=0, lt=2**32, description="seed of all sampling")
    strategy: Strategy = Field("auto", description="how events are chosen for labelling")
    delta: float = Field(0.5, ge=0, le=1, description="weight of the margin in the combined strategy")
    neighbours: int = Field(10, ge=1, description="k of the cluster and combined strategies")

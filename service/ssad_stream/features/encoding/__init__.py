"""From a table of fields to vectors."""

from dataclasses import dataclass

import numpy as np

from ssad_stream.features.table import Table
from ssad_stream.model.arrays import Floats, Vectors


@dataclass(frozen=True)
class Encoding:
    centre: Floats
    spread: Floats

    def encode(self, table: Table) -> Vectors:
        scaled = (np.clip(_columns(table), -1e100, 1e100) - self.centre) / self.spread
        return (np.arcsinh(np.nan_to_num(scaled) / 2) * (2.5 / len(self.centre) ** 0.5)).astype(np.float32)


def fit_encoding(table: Table) -> Encoding:
    columns = np.clip(np.nan_to_num(_columns(table)), -1e100, 1e100)
    spread = columns.std(axis=0)
    return Encoding(np.median(columns, axis=0), np.where(spread > 0, spread, 1.0))


def _columns(table: Table) -> Floats:
    lengths = [[len(value or "") for value in column] for column in (*table.categories, *table.texts)]
    return np.column_stack([table.numbers, *lengths])

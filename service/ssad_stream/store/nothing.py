"""A store that keeps nothing, for a run that leaves nothing behind."""

from collections.abc import Mapping, Sequence

from ssad_stream.records import Notice


class NoStore:
    def load(self) -> dict[str, bytes]:
        return {}

    def write(self, changes: Mapping[str, bytes | None], notices: Sequence[Notice] = ()) -> None:
        pass

"""Which reviewer has which questions, so that no two answer the same one."""

from collections.abc import Iterable
from itertools import islice
from threading import Lock

# A page renews its claims every second while it can be seen.
LEASE_SECONDS = 90


class Claims:
    """In memory only: after a restart, the pages that are open claim again within a second."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._held: dict[str, tuple[str, float]] = {}  # by event id: the reviewer, and until when

    def renew(self, reviewer: str, held: Iterable[str], wanted: Iterable[str], count: int, now: float) -> list[str]:
        """Return the first `count` of `wanted` that nobody else has. Those and `held` are now all of the reviewer's."""
        with self._lock:
            others = {one: claim for one, claim in self._held.items() if claim[0] != reviewer and claim[1] > now}
            granted = list(islice((one for one in dict.fromkeys(wanted) if one not in others), count))
            self._held = dict.fromkeys([*held, *granted], (reviewer, now + LEASE_SECONDS)) | others
            return granted

"""The default strategy."""

from collections.abc import Iterator

import numpy as np

from ssad_stream.active.pool import Pool
from ssad_stream.model.arrays import ANOMALY
from ssad_stream.model.kernels import gram
from ssad_stream.records import Why

R0 = 0.02
WIDEN = 0.3
QK = 2
REP = 0.5
TOP = 400
RK = 2
UNC = 0
QT = 0.15
SP = 2
UP = 1
AT = 0
WP = 2
QB = 1
UMIN = 3


def by_coverage(pool: Pool, count: int, rng: np.random.Generator) -> Iterator[tuple[int, Why]]:
    s = pool.margins
    n = len(s)
    na = (pool.signs == ANOMALY).sum()
    nn = len(pool.signs) - na
    rank = np.empty(n)
    rank[np.argsort(-s, kind="stable")] = (np.arange(n) + 0.5) / n
    r0 = R0 * (1 + WIDEN * nn / (1 + na) ** WP)
    u = (r0 / (rank + r0)) ** UP
    if UNC and na >= UMIN:
        u = (1 - UNC) * u + UNC * np.exp(-np.abs(s - AT) / QT)
    p = u**SP + 1e-30
    key = rng.exponential(size=n) / p
    top = np.argsort(key)[: max(TOP, count)]
    wt = (u[top] / -np.expm1(-p[top] * key[top[-1]])).astype(np.float32)
    V = pool.vectors[top] * QB
    u = u[top]
    near = np.minimum(gram("cauchy", V, pool.labelled * QB).max(1, initial=0), 1)
    K = gram("cauchy", V, V)
    K2 = K**RK
    out: list[int] = []
    for _ in top:
        val = u * (1 - near) ** QK * (np.maximum(K2 - near**RK, 0) @ wt) ** REP
        val[out] = -1
        j = int(np.argmax(val))
        out.append(j)
        yield int(top[j]), "borderline" if abs(s[top[j]]) < 0.15 else "unexplored"
        near = np.minimum(np.maximum(near, K[j]), 1)

"""A scorer's resident memory over a long run."""

from benchmarks import shapes
from benchmarks.report import table
from benchmarks.rig import Rig, serving, until


def run(address: str, count: int) -> None:
    rows = []
    with Rig(address) as rig:
        name = rig.new_run()
        rig.fill(shapes.encoded(shapes.flat(shapes.POOL)), count, **{"compression.type": "lz4"})
        with serving(rig, name) as (process, _):
            for mark in (count // 20, count // 4, count // 2, count * 3 // 4, count * 99 // 100, count):
                until(lambda mark=mark: rig.written(f"{name}.scores") >= mark, 1800)
                scorer = process.scorer().memory_info().rss
                everything = sum(one.memory_info().rss for one in [process, *process.children()])
                rows.append((f"{mark:,}", f"{scorer / 1e6:.0f}", f"{(everything - scorer) / 1e6:.0f}"))
    table("Resident memory, draining a backlog", ("events scored", "scorer, MB", "learner and retrainer, MB"), rows)

"""Settings of the whole process that make batches cheap. Only our own commands apply them, never an import."""

import gc
import os


def use_one_thread() -> None:
    """Call it before NumPy is imported. The matrices are small: more threads would only spin. Children inherit it."""
    for library in ("OPENBLAS", "OMP", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")


def reuse_memory() -> None:
    """Call it after the imports."""
    # Collect less often than once a batch, and never look at what was imported.
    gc.freeze()
    gc.set_threshold(20_000, 2, 2)
    # glibc gives each batch's arrays back to the kernel, and faults them in again, until it has freed a larger block.
    bytes(24 << 20)

import time


def until(condition, seconds=90, pause=0.05):
    """Return the condition's value once it is true. The limit is generous, as it only ends a failing run."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s")
        time.sleep(pause)
    return value

import os
import shutil

import pytest


@pytest.fixture(scope="session")
def program():
    """Find a program. Without it a test is skipped, except in CI."""

    def find(name):
        if not (path := shutil.which(name)):
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed; see .ci/run")
        return path

    return find

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# No deadline: the first example may have to compile a kernel.
settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("MEEM_NAV_DATA"):
        pytest.skip("set MEEM_NAV_DATA to the folder of real maps and recordings")
    return Path(os.environ["MEEM_NAV_DATA"]).resolve()

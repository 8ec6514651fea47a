import os
from pathlib import Path

import pytest
from hypothesis import settings

from misreport.base.naming import added_classes

# The tests run on every core already. Their workers and subprocesses inherit this.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which is not part of the project."""
    if not os.environ.get("MISREPORT_DATA"):
        pytest.skip("set MISREPORT_DATA to the folder of public data sets (see docs/paper.md)")
    return Path(os.environ["MISREPORT_DATA"]).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache of trained priors."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MISREPORT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def private_classes():
    """Classes that a test registers do not turn up in the next one."""
    before = added_classes()
    yield
    for member in added_classes():
        if member not in before:
            del member._members[member.name]

import os
from pathlib import Path

import pytest

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
# Tests and the processes that they start keep out of the user's own cache.
os.environ["NAP_JAX_CACHE"] = str(Path(__file__).resolve().parents[1] / ".test_cache")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real recordings and labels, which is not part of the repository."""
    if not REAL_DATA.is_dir():
        pytest.skip("the real data is not beside this checkout")
    return REAL_DATA

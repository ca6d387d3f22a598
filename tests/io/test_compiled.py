import subprocess
import sys

import pytest

SCRIPT = """
import jax, numpy
from nap_jax.io.compiled import keep_compiled
hits = []
jax.monitoring.register_event_listener(lambda event: hits.append(event.endswith("cache_hits")))
keep_compiled()
jax.jit(lambda x: x @ x + 1)(numpy.eye(3))
print(sum(hits), jax.config.jax_compilation_cache_dir)
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("JAX_COMPILATION_CACHE_DIR", raising=False)
    monkeypatch.setenv("NAP_JAX_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def run():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip().split(maxsplit=1)


def test_a_second_process_finds_what_the_first_compiled(cache):
    assert [run(), run()] == [[hits, str(cache / "compiled")] for hits in "01"]


def test_a_cache_that_cannot_be_written_goes_unnoticed(cache):
    cache.write_text("a file, in which no folder can be made")
    assert run()[0] == "0"


def test_the_users_own_setting_stays(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", str(tmp_path / "mine"))
    assert run()[1] == str(tmp_path / "mine")
    assert not cache.exists()

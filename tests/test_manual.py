import re
from pathlib import Path

import pytest

import nap_jax

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    night = nap_jax.simulate_night(0.25)
    nap_jax.write_simulated_edf(night.recording, "night.edf")
    Path("night_stages.txt").write_text("\n".join(map(str, night.hypnogram.stages)))
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        exec(example, names)
    assert len(names["result"].hypnogram) == 30

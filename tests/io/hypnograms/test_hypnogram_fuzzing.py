import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[3] / "experiments" / "fuzz_hypnograms.py"


@pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")
def test_mutated_files_end_in_a_hypnogram_or_a_refusal(tmp_path):
    command = [sys.executable, SCRIPT, "--quick"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    figures = json.loads(run.stdout.splitlines()[-1])
    assert figures["findings"] == 0, run.stderr
    assert min(figures["read"], figures["refused"]) > 400

import json

import pytest
from typer.testing import CliRunner

from nap_jax.cli import app


@pytest.fixture
def nap():
    """Run the command. A traceback fails the test; `.json` is what `--json` printed."""

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        result.json = json.loads(result.stdout) if "--json" in arguments and result.stdout else None
        return result

    return run

"""`nap demo`: the whole pipeline, with no data of your own."""

from pathlib import Path
from typing import Annotated

import typer

from nap_jax.cli.console import say
from nap_jax.cli.stage import stage


def demo(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the night and its results.")
    ] = Path("out"),
    hours: Annotated[float, typer.Option(min=0.05, max=48, help="The night's length.")] = 8,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives another night.")] = 0,
) -> None:
    """Simulate a night and stage it.

    Example: nap demo -o out
    """
    from nap_jax.io.simulated_edf import write_simulated_edf
    from nap_jax.signals.simulator import simulate_night

    night = simulate_night(hours, eeg=["C4-M1", "O2-M1"], eog=["E1-M2"], emg=["Chin"], seed=seed)
    path = write_simulated_edf(night.recording, output / "simulated.edf")
    say("This night is simulated: it shows how nap-jax works, not how accurate it is.", "bold")
    stage([path], output)

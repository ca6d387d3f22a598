"""`nap inspect`: which channels `nap stage` would use, and why."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nap_jax.cli import channel_options as channels
from nap_jax.cli.console import JsonFlag, plain, print_json, stdout, table, warn

if TYPE_CHECKING:
    from nap_jax.core.recording import Recording


def inspect(
    recording: Annotated[Path, typer.Argument(help="The recording.")],
    eeg: channels.Eeg = None,
    eog: channels.Eog = None,
    emg: channels.Emg = None,
    predictors: channels.Predictors = "default",
    as_json: JsonFlag = False,
) -> None:
    """Show which channels would be staged, and why.

    Reads and checks the recording as `nap stage` does, without staging it.

    Example: nap inspect night.edf
    """
    from nap_jax.predictors.registry import needs_of
    from nap_jax.workflows.predict import load_stageable
    from nap_jax.workflows.predictor_files import with_model_files

    channels.check_predictors(predictors)
    named = dict(zip(("eeg", "eog"), channels.names(eeg, eog), strict=True))
    named["emg"] = channels.names_in(emg, "--emg")
    summary = _summary(load_stageable(recording, needs_of(with_model_files(predictors)), named))
    if as_json:
        print_json(summary)
    else:
        _show(summary)


def _summary(recording: "Recording") -> dict[str, Any]:
    from nap_jax.core.hypnogram import unless_blanked

    start = unless_blanked(recording.start)
    return {
        "recording": recording.name,
        "start": start and start.isoformat(),
        "n_epochs": recording.n_epochs,
        "channels": [channel.name for channel in recording.channels],
        "details": {
            channel.name: {
                "modality": channel.modality,
                "rate": channel.rate,
                "usable_epochs": int(channel.usable.sum()),
                "origin": channel.origin,
            }
            for channel in recording.channels
        },
        "dropped": dict(recording.dropped),
        "unused": dict(recording.unused),
        "warnings": list(recording.warnings),
    }


def _show(summary: dict[str, Any]) -> None:
    title = f"{summary['recording']}: {summary['n_epochs']} epochs"
    stdout.print(plain(f"{title}, start {summary['start'] or 'unknown'}", "bold"), soft_wrap=True)
    used = [
        (name, d["modality"].upper(), f"{d['rate']:g}", d["usable_epochs"], d["origin"])
        for name, d in summary["details"].items()
    ]
    labels_by_reason: dict[str, list[str]] = {}
    for label, reason in summary["unused"].items():
        labels_by_reason.setdefault(reason, []).append(label)
    for header, rows in (
        (("Used", "Kind", "Hz", "Usable epochs", "Obtained"), used),
        (("Dropped", "Reason"), summary["dropped"].items()),
        (("Not used", "Reason"), [(", ".join(v), why) for why, v in labels_by_reason.items()]),
    ):
        if rows:
            stdout.print()
            stdout.print(table(header, rows))
    for warning in summary["warnings"]:
        warn(warning)

"""`nap fetch`: download a public cohort."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from nap_jax.cli.console import JsonFlag, print_json, say


class Dataset(StrEnum):
    sleep_edf = "sleep-edf"


class Subset(StrEnum):
    twenty = "20"
    seventy_eight = "78"
    st = "st"
    all = "all"


def fetch(
    dataset: Annotated[Dataset, typer.Argument(help="Sleep-EDF Expanded, from PhysioNet.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the cohort.")],
    subset: Annotated[
        Subset,
        typer.Option(case_sensitive=False, help="Sleep-EDF-20, -78, the telemetry study, or all."),
    ] = Subset.twenty,
    nights: Annotated[
        int | None, typer.Option(min=1, help="Only so many of the subset's first nights.")
    ] = None,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="A copy of the folder with SHA256SUMS.txt.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Download a public cohort, checked against its checksums.

    The subsets have 39, 153, 44 and 197 nights, of up to about 50 MB each. A rerun keeps the files
    that are finished.

    Example: nap fetch sleep-edf -o sleep-edf --nights 4
    """
    from nap_jax.workflows.fetch import CREDIT, PHYSIONET, fetch_sleep_edf

    say(CREDIT)
    recordings = fetch_sleep_edf(output, subset.value, nights, mirror or PHYSIONET, say)
    say(f"{output}: every file matches its checksum.")
    if as_json:
        paths = list(map(str, recordings))
        print_json({"dataset": dataset.value, "recordings": paths, "credit": CREDIT})

"""`nap tables`: Sleep-EDF as the band-power tables that the experiments read."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from nap_jax.cli.console import JsonFlag, complain, print_json, say, warn


def tables(
    cohort: Annotated[Path, typer.Argument(help="A Sleep-EDF folder, as nap fetch makes one.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the tables.")],
    jobs: Annotated[int, typer.Option(min=1, help="How many nights to work on at once.")] = 1,
    as_json: JsonFlag = False,
) -> None:
    """Turn Sleep-EDF into the band-power tables that the experiments read.

    Writes a table such as SC4001.npz for each night. A bad night stops no other, and a rerun skips
    the tables that are up to date.

    Example: nap tables sleep-edf -o data
    """
    from nap_jax.workflows.tables import make_tables
    from nap_jax.workflows.workers import Workers

    done = []
    for night in make_tables(cohort, output, Workers(jobs), warn):
        if night.error:
            complain(night.error)
        else:
            say(f"{night.table}: {night.status}")
        done.append({"table": str(night.table), "status": night.status, "error": night.error})

    counts = Counter(night["status"] for night in done)
    totals = {status: counts[status] for status in ("written", "skipped", "failed")}
    say(", ".join(f"{count} {status}" for status, count in totals.items()) + ".")
    if as_json:
        print_json({**totals, "tables": sorted(done, key=lambda night: str(night["table"]))})
    raise typer.Exit(1 if counts["failed"] else 0)

"""Self-contained HTML pages: no script, nothing fetched, and every value escaped."""

import base64
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import jinja2

import nap_jax
from nap_jax.core.hypnogram import UNKNOWN_DATE, Hypnogram
from nap_jax.core.stages import STAGES, UNSCORED_LABEL
from nap_jax.evaluation.cohort import Cohort, PairedTest
from nap_jax.evaluation.statistics import MINUTES_PER_EPOCH, sleep_statistics
from nap_jax.reports import night_tables, tables, text
from nap_jax.reports.night import Night
from nap_jax.reports.review import SHARE

if TYPE_CHECKING:
    from nap_jax.reports.style import Plot

DPI = 160
"""Sharp on a dense screen and on paper."""

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"figure": text.figure, "percent": text.percent, "duration": text.duration}


def night_page(name: str, night: Night, summary: Mapping[str, Any]) -> str:
    """The report of one night. `summary` is the content of its JSON."""
    from nap_jax.reports.timeline import plot_night

    statistics, evaluation = sleep_statistics(night.hypnogram), night.evaluation
    return _render(
        "night.html",
        name=name,
        summary=summary,
        began=_began(night.hypnogram),
        minutes=len(night.hypnogram) * MINUTES_PER_EPOCH,
        statistics=statistics,
        timeline=_embedded(plot_night(night)),
        review=night_tables.review(night),
        review_share=SHARE,
        figures=tables.statistics(statistics),
        stages=tables.stages(statistics),
        evaluation=evaluation,
        agreement=evaluation and tables.evaluation(Cohort({name: evaluation})),
        disagreements=evaluation and night_tables.disagreements(night, evaluation.alignment.truth),
        channels=night_tables.channels(night, summary["mean_weights"]),
        dropped=tables.Table(["Dropped", "Reason"], list(night.dropped.items())),
        models=night_tables.models(summary["models"]),
    )


def index_page(summaries: Mapping[str, Mapping[str, Any]], failed: Mapping[str, str]) -> str:
    """The nights of a folder from their JSON, by name: failures first, then the most doubtful."""
    nights = [_entry(name, summary) for name, summary in summaries.items()]
    nights.sort(key=lambda night: (-night["doubt"], night["name"]))
    return _render("index.html", nights=nights, failed=failed)


def evaluation_page(
    name: str,
    cohort: Cohort,
    tests: Mapping[str, PairedTest] | None = None,
    warnings: Sequence[str] = (),
) -> str:
    """The tables of `nap evaluate`, with figures."""
    from nap_jax.reports.agreement import plot_bland_altman, plot_calibration, plot_confusion

    several = len(cohort.nights) > 1
    return _render(
        "evaluation.html",
        name=name,
        warnings=warnings,
        tables=tables.evaluation(cohort, tests),
        confusion=_embedded(plot_confusion(cohort.scores.pooled)),
        calibration=cohort.reliability and _embedded(plot_calibration(cohort.reliability)),
        bland_altman=several and _embedded(plot_bland_altman(cohort.statistics)),
    )


def _entry(name: str, summary: Mapping[str, Any]) -> dict[str, Any]:
    counts, report = summary["epochs"], summary.get("report")
    total = sum(counts.values())
    unscored = counts[UNSCORED_LABEL] / total
    return {
        "name": name,
        "link": report and quote(os.fsencode(f"{name}.html")),
        "kappa": report and report["kappa"],
        "doubt": 1 - (1 - unscored) * summary["mean_confidence"],
        "unscored": unscored,
        "minutes": total * MINUTES_PER_EPOCH,
        "sleep": sum(counts[stage] for stage in STAGES[1:]) * MINUTES_PER_EPOCH,
        **{key: summary[key] for key in ("channels", "dropped", "warnings")},
    }


def _began(hypnogram: Hypnogram) -> str:
    if hypnogram.start is None:
        return "start time unknown"
    dated = hypnogram.start.year > UNKNOWN_DATE.year
    return hypnogram.start.strftime("from %Y-%m-%d %H:%M:%S" if dated else "from %H:%M:%S")


def _embedded(figure: "Plot") -> str:
    return f"data:image/png;base64,{base64.b64encode(figure.png(DPI)).decode()}"


def _render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(version=nap_jax.__version__, **values)

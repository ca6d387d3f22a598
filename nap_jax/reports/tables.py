"""Tables of statistics and agreement, which the terminal and the pages both show."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nap_jax.core.stages import STAGES
from nap_jax.evaluation.cohort import HEADLINE, BlandAltman, Cohort, PairedTest
from nap_jax.evaluation.metrics import Agreement
from nap_jax.evaluation.night import Paired, Scorer
from nap_jax.evaluation.statistics import DEFINITIONS, SleepStatistics, title_of
from nap_jax.reports.text import figure


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""
    """How to read it."""


def statistics(night: SleepStatistics) -> Table:
    rows = [
        (title_of(name), figure(getattr(night, name)), how) for name, how in DEFINITIONS.items()
    ]
    return Table(["Statistic", "Value", "Definition"], rows)


def stages(night: SleepStatistics) -> Table:
    rows = [
        (stage, night.minutes[stage], figure(night.percent_of_sleep.get(stage)), *after.values())
        for stage, after in night.transitions.items()
    ]
    return Table(
        ["Stage", "Minutes", "% of sleep", *(f"to {stage}" for stage in STAGES)],
        rows,
        "Shares are of total sleep time. A transition is an epoch of the row's stage, followed by "
        "one of the column's.",
    )


def agreement(cohort: Cohort) -> Table:
    """A row a night, the lowest agreement first."""

    def cells(result: Agreement) -> list[object]:
        return [result.confusion.sum(), *(figure(getattr(result, name), 3) for name in HEADLINE)]

    scores = cohort.scores
    header, pooled = ["Epochs", *HEADLINE.values()], cells(scores.pooled)
    note = ""
    if cohort.reliability:
        note = (
            f"Calibration error, the mean gap between confidence and accuracy: "
            f"{cohort.reliability.error:.3f}."
        )
    if len(cohort.nights) == 1:
        return Table(header, [pooled], note)
    nights = sorted(cohort.nights.items(), key=lambda item: item[1].agreement.macro_f1)
    rows = [[name, *cells(night.agreement)] for name, night in nights]
    rows.append(["Mean of nights", "", *(figure(scores.mean(name), 3) for name in HEADLINE)])
    rows.append(["SD of nights", "", *(figure(scores.sd(name), 3) for name in HEADLINE)])
    return Table(["Night", *header], [*rows, ["Pooled", *pooled]], note)


def confusion(result: Agreement) -> Table:
    rows = zip(STAGES, result.confusion, result.f1, strict=True)
    header = ["Truth", *(f"as {stage}" for stage in STAGES), "F1"]
    return Table(header, [(stage, *counts, figure(f1, 3)) for stage, counts, f1 in rows])


def paired_statistics(pairs: Mapping[str, Paired]) -> Table:
    rows = [(title_of(name), *map(figure, (*p, p.difference))) for name, p in pairs.items()]
    header = ["Statistic", "Predicted", "Truth", "Difference"]
    return Table(header, rows, "Both are taken over the epochs that both score.")


def bland_altman(found: Mapping[str, BlandAltman]) -> Table:
    rows = [
        (title_of(name), len(own.means), *map(figure, (own.bias, *own.limits)))
        for name, own in found.items()
    ]
    return Table(
        ["Statistic", "Nights", "Bias", "Lower limit", "Upper limit"],
        rows,
        "Bland-Altman: the mean of predicted minus true, and 1.96 SD to either side of it.",
    )


def scorers(found: Mapping[str, Scorer]) -> Table:
    rows = [(name, *(figure(result.kappa, 3) for result in own)) for name, own in found.items()]
    return Table(
        ["Scorer", "Prediction vs scorer", "Scorer vs others", "Prediction vs others"],
        rows,
        "Kappa. 'Others' is the consensus of the other scorers; elsewhere, all of them count.",
    )


def versus(tests: Mapping[str, PairedTest]) -> Table:
    rows = [
        (
            HEADLINE[name],
            test.nights,
            figure(test.mean, 3),
            figure(test.mean_versus, 3),
            f"{test.wins}, {test.losses}",
            f"{test.p_value:.2g}",
        )
        for name, test in tests.items()
    ]
    return Table(
        ["Mean of nights", "Nights", "Predicted", "Versus", "Wins, losses", "p"],
        rows,
        "Two-sided Wilcoxon signed-rank tests, not corrected for testing three figures.",
    )


def evaluation(cohort: Cohort, tests: Mapping[str, PairedTest] | None = None) -> dict[str, Table]:
    """All that `nap evaluate` shows, by title."""
    night, *others = cohort.nights.values()
    found = {
        "Agreement": agreement(cohort),
        "Confusion matrix": confusion(cohort.scores.pooled),
        "Sleep statistics": (
            bland_altman(cohort.statistics) if others else paired_statistics(night.statistics)
        ),
        "Scorers": scorers(cohort.scorers),
        "Two methods": versus(tests or {}),
    }
    return {title: table for title, table in found.items() if table.rows}

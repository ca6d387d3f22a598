"""BIDS: each `_eeg` recording with the `_events.tsv` beside it, if that has an expert's stages."""

import csv
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from nap_jax.core.errors import InputError
from nap_jax.core.stages import REM, W
from nap_jax.io.cohorts.nights import ScoredRecording, Survey, first_of, in_full
from nap_jax.io.hypnograms.labels import named_stage

_RECORDING = re.compile(r"sub-\w+(_\w+-[\w+]+)*_eeg\.(?i:edf|bdf|vhdr|set|fif)")
_ABOUT_STAGES = re.compile(r"(?i)[^\t]*(?:stage|staging|hypno|scoring)[^\t]*")
_AUTOMATIC = re.compile(r"(?i)(?<![a-z])ai(?![a-z])|auto|pred|model")
_COPIES = {"derivatives", "sourcedata"}
_BOAS_COLUMN, _BOAS_ACCESSION = "stage_hum", "ds005555"


def bids(files: Sequence[Path]) -> Survey:
    recordings = [path for path in files if _RECORDING.fullmatch(path.name)]
    # Processed copies count only where they are all that there is.
    recordings = [p for p in recordings if _COPIES.isdisjoint(in_full(p).parts)] or recordings
    people_of = cache(_people)
    nights, faults, automatic, unscored = [], [], [], []
    for path in recordings:
        events = _events(path)
        try:
            text = _text(events) if events.exists() else ""
            columns = _ABOUT_STAGES.findall(text.partition("\n")[0])
            experts = [title for title in columns if not _AUTOMATIC.search(title)]
            if experts or (not columns and _names_stages(text)):
                dataset, label = _dataset(path), _label(path)
                subject = f"{dataset.name}/{people_of(dataset).get(label, label)}"
                codes = "aasm" if _BOAS_COLUMN in experts else None
                column = experts[0] if len(experts) == 1 else None
                nights.append(ScoredRecording(path, events, subject, codes, column=column))
            elif columns:
                automatic.append(events)
            else:
                unscored.append(path)
        except InputError as error:
            faults.append(str(error))

    # A resting recording needs no stages, but one whose like are scored does.
    scored = {_kind(night.recording) for night in nights}
    lacking = {path: f"{path}: it has no stages in {_events(path).name}." for path in unscored}
    faults += [lacking.pop(path) for path in unscored if _kind(path) in scored]
    of_models = [
        f"{path}: its stages are a model's, so that night is left out." for path in automatic
    ]
    return Survey(nights, faults, first_of([*lacking.values()]) + first_of(of_models), automatic)


def _events(recording: Path) -> Path:
    return recording.with_name(f"{recording.stem.removesuffix('_eeg')}_events.tsv")


def _label(recording: Path) -> str:
    return recording.name.partition("_")[0]


def _dataset(recording: Path) -> Path:
    """The folder above the subject's."""
    path, label = in_full(recording), _label(recording)
    return next((above for above in path.parents if above.name == label), path).parent


def _kind(recording: Path) -> tuple[object, ...]:
    return _dataset(recording), *re.findall(r"_(?:task|acq)-[^_]+", recording.name)


def _names_stages(events: str) -> bool:
    """Whether stages stand among its other events. `S1` and `S2` alone could be stimuli."""
    words = {cell for cell in events.replace("\n", "\t").split("\t") if cell[:1].isalpha()}
    return bool({W, REM} & set(map(named_stage, words)))


def _people(dataset: Path) -> Mapping[str, str]:
    """BOAS gives each night a `sub-` label of its own, and says under `pid` whose it is."""
    table = dataset / "participants.tsv"
    if table.exists():
        rows = csv.DictReader(_text(table).splitlines(), delimiter="\t")
        known = (row for row in rows if row.get("pid") not in (None, "", "n/a"))
        return {row.get("participant_id", ""): f"pid-{row['pid']}" for row in known}
    description = dataset / "dataset_description.json"
    if _BOAS_ACCESSION in dataset.name + (_text(description) if description.exists() else ""):
        raise InputError(f"{table}: it is missing, and says which nights are of one person.")
    return {}


def _text(path: Path) -> str:
    """BIDS prescribes UTF-8."""
    try:
        return path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path}: it cannot be read ({error.strerror}).") from error

"""What the benchmark measures, in sections."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from _benchmark_inputs import Nights


@dataclass(frozen=True)
class Case:
    """A row of the table.

    Its texts may name `{night}`, `{truth}`, the folders `{nights}` and `{truths}`, `{cohort}`, a
    new folder `{out}`, and `{kept}`, a folder that later cases see too.
    """

    feature: str
    nights: Nights
    command: str = ""
    """A `nap` command, or a peer's call. With `{night}` in it, it runs once for each night."""
    call: str = ""
    """A task of `_benchmark_calls`, its options, and last what it is called on."""
    cold: bool = False
    """Whether to empty the cache first, and so to run the command twice."""
    needs: tuple[str, ...] = ()
    on_cpu: bool = True

    @property
    def title(self):
        return self.feature if self.on_cpu else f"{self.feature}, on JAX's default device"


def staging(nights, predictors="default", **more):
    command = f"nap stage {{night}} -o {{out}} --no-report --predictors {predictors}"
    call = f"stage predictors={predictors} {{night}}"
    needs = NEEDS.get(predictors, ())
    return Case(f"stage, {predictors}", nights, command, call, needs=needs, **more)


def batch(feature, count, options, **more):
    command = f"nap stage {{nights}} -o {{out}} {options}"
    return Case(feature, Nights(count=count, repeating=True), command, **more)


def on_both_devices(case):
    return [replace(case, on_cpu=False), case]


def neural(predictor):
    """A named one or a model file, alone."""
    call = f"stage method=vote predictors={shlex.quote(str(predictor))} {{night}}"
    needs = NEEDS.get(predictor, ())
    return on_both_devices(
        Case(Path(predictor).stem, Nights(count=3, eog=2), call=call, needs=needs)
    )


NEEDS = {
    "robustsleepnet": ("robustsleepnet",),
    "gssc": ("gssc",),
    "best": ("robustsleepnet", "gssc"),
}
SIX_EEG, WITH_EOG, ONE_EEG = Nights(count=3), Nights(count=3, eog=2), Nights(eeg=1)
WIDE, LONG = Nights(eeg=30, eog=2, repeating=True), Nights(hours=48, repeating=True)
HYPNOGRAM, STREAMS = Nights("hypnograms"), Nights("streams", eeg=2, eog=1)
POLYSOMNOGRAM = Nights(eeg=2, eog=1, emg=1, rate=100, quick_hours=2.5)
STEPS = 50

OURS = staging(SIX_EEG, cold=True)
REPORTED = Case("stage, default, with the report", SIX_EEG, "nap stage {night} -o {out}")
YASA = Case("YASA package", SIX_EEG, "yasa_package {night}", "yasa_package {night}")
OURS_WITH_EOG = replace(staging(WITH_EOG), command="")
GSSC = Case("GSSC package", WITH_EOG, call="gssc_package {night}", needs=("gssc",))
TEN = batch("stage, a folder", 10, "--no-report", cold=True)
HUNDRED = batch("stage, a large folder", 100, "--no-report")
STATS = Case("stats", HYPNOGRAM, "nap stats {night}", "stats {night}")
FUSER = Case("fuse", replace(STREAMS, count=10), call="fuse {night}")

# A section that compiles begins with a cold case, so that it does not depend on those before it.
SECTIONS = {
    "headline": [OURS, REPORTED, YASA, OURS_WITH_EOG, GSSC],
    "batch": [TEN, HUNDRED, batch("stage, a folder, two jobs, with reports", 10, "--jobs 2")],
    "sizes": [
        staging(ONE_EEG, cold=True),
        staging(Nights(hours=1 / 3)),
        staging(Nights(rate=100, repeating=True)),
        staging(Nights(rate=512, repeating=True)),
        staging(WIDE),
        staging(LONG),
    ],
    "predictors": [
        staging(ONE_EEG, "bandnet", cold=True),
        staging(ONE_EEG, "yasa", cold=True),
        staging(ONE_EEG, "robustsleepnet", cold=True),
        staging(ONE_EEG, "gssc"),
        staging(ONE_EEG, "best", cold=True),
    ],
    "files": [
        *(
            Case("inspect", own, "nap inspect {night}", "inspect {night}")
            for own in (Nights(), LONG)
        ),
        STATS,
        Case("stats, a folder", replace(HYPNOGRAM, count=100), "nap stats {nights}"),
        Case(
            "evaluate", HYPNOGRAM, "nap evaluate {night} {truth}", "evaluate truth={truth} {night}"
        ),
        Case("evaluate, a folder", replace(HYPNOGRAM, count=100), "nap evaluate {nights} {truths}"),
    ],
    "report": [
        Case("report", own, call="report night={night} out={out} {night}")
        for own in (Nights(), WIDE, LONG)
    ],
    "fuse": [
        Case("fuse", STREAMS, "nap fuse {night} -o {out}", "fuse {night}", cold=True),
        Case("fuse, a folder", replace(STREAMS, count=100), "nap fuse {nights} -o {out}"),
    ],
    "train": [
        Case(
            f"train, {STEPS} steps of one shape",
            replace(STREAMS, count=10),
            f"nap train {{nights}} -o {{out}} --steps {STEPS} --set buckets=1",
            f"train steps={STEPS} {{nights}}",
            cold=True,
        )
    ],
    "shae": [
        Case("SHAE, features", POLYSOMNOGRAM, call="shae_features {cohort}"),
        Case(
            "SHAE, features and fit",
            replace(POLYSOMNOGRAM, count=10),
            "nap shae fit {cohort} -o {kept}/shae.safetensors",
            "shae_fit {cohort}",
            cold=True,
        ),
        Case(
            "SHAE, stage",
            POLYSOMNOGRAM,
            "nap stage {night} -o {out} --no-report --model {kept}/shae.safetensors",
            "stage model={kept}/shae.safetensors {night}",
        ),
    ],
    "device": [*on_both_devices(FUSER), *neural("bandnet"), *neural("robustsleepnet")],
}
SMOKE_TEST = [SECTIONS["sizes"][0], STATS, *on_both_devices(FUSER)]

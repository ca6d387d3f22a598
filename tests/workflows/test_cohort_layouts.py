"""Each layout from generated files to the expert's stages on the recording's epochs."""

import json
import shutil
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest

import nap_jax
from nap_jax.core.stages import STAGES, UNSCORED
from nap_jax.io.cohorts import read_cohort
from nap_jax.workflows.cohorts import expert_hypnogram, expert_stages

TRUTH = [0, 0, 0, 1, 2, 2, 3, 3, 4, 4, 2, 0]
LATE = 2
"""Where a format can say so, the scoring begins this many epochs into the recording."""
SCORED = [(30 * epoch, stage) for epoch, stage in enumerate(TRUTH)][LATE:]
START = datetime(2001, 1, 1, 23, 58, 30)


@pytest.fixture(scope="module")
def recording():
    night = nap_jax.simulate_night(stages=np.array(TRUTH), eeg=["C3-M2"], eog=["E1-M2"])
    return replace(night.recording, start=START)


def text(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))


def hdf5(path, datasets, **attributes):
    with pytest.importorskip("h5py").File(path, "w") as file:
        file.update(datasets)
        file.attrs.update(attributes)


def sleep_edf(folder, recording):
    nap_jax.write_simulated_edf(recording, folder / "sleep-cassette/SC4121E0-PSG.edf")
    scoring = nap_jax.Hypnogram(np.array(TRUTH[LATE:]), start=START + timedelta(seconds=30 * LATE))
    nap_jax.write_hypnogram(scoring, folder / "sleep-cassette/SC4121EC-Hypnogram.edf")
    return "SC412", LATE


def dreams(folder, recording):
    nap_jax.write_simulated_edf(recording, folder / "patient3.edf")
    codes = np.repeat(["53214"[stage] for stage in TRUTH], 6)
    text(folder / "HypnogramAASM_patient3.txt", ["[HypnogramAASM]", *codes])
    return "patient3", 0


def nsrr(folder, recording):
    nap_jax.write_simulated_edf(recording, folder / "edfs/shhs2/shhs2-200077.edf")
    events = (
        f"<ScoredEvent><EventType>Stages|Stages</EventType><EventConcept>x|{'01245'[stage]}"
        f"</EventConcept><Start>{onset}</Start><Duration>30</Duration></ScoredEvent>"
        for onset, stage in SCORED
    )
    path = folder / "annotations-events-nsrr/shhs2/shhs2-200077-nsrr.xml"
    text(path, ["<PSGAnnotation><ScoredEvents>", *events, "</ScoredEvents></PSGAnnotation>"])
    return "shhs-200077", LATE


def profusion(folder, recording):
    nap_jax.write_simulated_edf(recording, folder / "edfs/mesa-sleep-0001.edf")
    stages = "".join(f"<SleepStage>{'01235'[stage]}</SleepStage>" for stage in TRUTH)
    content = f"<EpochLength>30</EpochLength><SleepStages>{stages}</SleepStages>"
    text(
        folder / "xml/mesa-sleep-0001-profusion.xml",
        [f"<CMPStudyConfig>{content}</CMPStudyConfig>"],
    )
    return "mesa-0001", 0


def dod(folder, recording):
    name = "095d6e40-5f19-55b6-a0ec-6e0ad3793da0"
    signals = {f"signals/{c.modality}/{c.name.replace('-', '_')}": c for c in recording.channels}
    description = json.dumps([{"path": path, "fs": c.rate} for path, c in signals.items()])
    datasets = {path: channel.samples for path, channel in signals.items()}
    datasets["hypnogram"] = [-1] * LATE + TRUTH[LATE:]
    hdf5(folder / f"{name}.h5", datasets, description=description)
    return name, LATE


def dcsm(folder, recording):
    text(folder / "tp01/hypnogram.ids", (f"{at},30,{STAGES[stage]}" for at, stage in SCORED))
    datasets = {f"channels/{channel.name}": channel.samples for channel in recording.channels}
    hdf5(folder / "tp01/psg.h5", datasets, sample_rate=recording.channels[0].rate)
    return "tp01", LATE


def physionet_2018(folder, recording):
    wfdb = pytest.importorskip("wfdb")
    path, rate = folder / "training/tr03-0005/tr03-0005", int(recording.channels[0].rate)
    digital = np.stack([10 * channel.samples for channel in recording.channels], 1).astype("<i2")
    signals = [f"tr03-0005.mat 16+24 10/uV 16 0 0 0 0 {c.name}" for c in recording.channels]
    text(path.with_suffix(".hea"), [f"tr03-0005 {len(signals)} {rate} {len(digital)}", *signals])
    path.with_suffix(".mat").write_bytes(bytes(24) + digital.tobytes())
    changes = [
        (at, stage) for at, stage in SCORED if at == 30 * LATE or stage != TRUTH[at // 30 - 1]
    ]
    samples = np.array([at * rate for at, _ in changes])
    notes = [STAGES[stage].removesuffix("EM") for _, stage in changes]
    annotation = wfdb.Annotation(path.name, "arousal", samples, ['"'] * len(notes), aux_note=notes)
    wfdb.write_annotations(path.with_suffix(".arousal"), annotation)
    return "tr03-0005", LATE


def isruc(folder, recording):
    nap_jax.write_simulated_edf(recording, folder / "subgroupII/7/2/2.rec")
    text(folder / "subgroupII/7/2/2_1.txt", ("01235"[stage] for stage in TRUTH))
    text(folder / "subgroupII/7/2/2_2.txt", "0" * len(TRUTH))
    return "subgroupII/7", 0


def hmc(folder, recording):
    nap_jax.write_simulated_edf(recording, folder / "recordings/SN001.edf")
    rows = (
        f"{START + timedelta(seconds=at):%d.%m.%y, %H.%M.%S}, {at}, 30, "
        f"Sleep stage {STAGES[stage]}, "
        for at, stage in SCORED
    )
    header = "Date, Time, Recording onset, Duration, Annotation, Linked channel"
    text(folder / "recordings/SN001_sleepscoring.txt", [header, *rows])
    return "SN001", LATE


def bids(folder, recording):
    stem = "lab/sub-01/ses-2/eeg/sub-01_ses-2_task-sleep"
    nap_jax.write_simulated_edf(recording, folder / f"{stem}_eeg.edf")
    rows = (f"{at}\t30\t0\t{stage}" for at, stage in SCORED)
    text(folder / f"{stem}_events.tsv", ["onset\tduration\tstage_ai\tstage_hum", *rows])
    return "lab/sub-01", LATE


@pytest.mark.parametrize(
    "write", [sleep_edf, dreams, nsrr, profusion, dod, dcsm, physionet_2018, isruc, hmc, bids]
)
def test_a_layout_gives_the_subject_and_the_stages_in_their_place(write, recording, tmp_path):
    subject, late = write(tmp_path, recording)
    (night,) = read_cohort(tmp_path, codes="ucd")  # Each has codes of its own, which prevail.
    loaded = nap_jax.load_recording(night.recording)
    assert night.subject == subject
    assert expert_stages(night, loaded).tolist() == [UNSCORED] * late + TRUTH[late:]
    assert np.corrcoef(loaded.channels[0].samples, recording.channels[0].samples)[0, 1] > 0.999
    (table,) = nap_jax.read_nights(tmp_path)
    assert (table.subject, table.stages[late:].tolist()) == (subject, TRUTH[late:])


def test_the_real_events_of_boas_are_read_as_the_experts_scored_them(real_data, tmp_path):
    shutil.copytree(real_data / "files/bids", tmp_path, dirs_exist_ok=True)
    tmp_path.chmod(0o700)
    (tmp_path / "sub-1_task-Sleep_acq-psg_eeg.edf").touch()
    (night,) = read_cohort(tmp_path)
    assert list(expert_hypnogram(night).counts().values()) == [200, 57, 398, 172, 87, 1]

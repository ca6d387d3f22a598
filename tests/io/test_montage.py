import pytest

from nap_jax.core.errors import InputError
from nap_jax.io.leads import Lead, Source
from nap_jax.io.montage import MAX_CHANNELS, choose_montage


def lead(label, unit="uV", rate=100):
    return Lead(label, unit, rate, read=lambda: pytest.fail("the choice must not decode"))


def montage(leads, **wanted):
    if isinstance(leads, str):
        leads = [lead(label) for label in leads.split(", ")]
    return choose_montage(
        Source("night.edf", tuple(leads), 60), {"eeg": None, "eog": None} | wanted
    )


def chosen(leads, **wanted):
    """The first choices, as `EEG, EEG | EOG, EOG`."""
    best = [first for first, *_ in montage(leads, **wanted).channels]
    kinds = ("eeg", "eog", "emg")[: 3 if "emg" in wanted else 2]
    return " | ".join(", ".join(d.name for d in best if d.modality == kind) for kind in kinds)


@pytest.mark.parametrize(
    "scheme",
    [
        "EEG Fpz-Cz, EEG Pz-Oz | EOG horizontal | EMG submental",
        "EEG, EEG(sec), EEG2, EEG 2, EEG sec | EOG(L), EOG(R) | EMG",
        "EEG1, EEG2, EEG3 | EOG-L, EOG-R | EMG",
        "C3_M2, F3_F4, FP1_O1, FP1_M2 | EOG1, EOG2 | EMG",
        "F3-M2, O2-M1 | E1-M2, E2-M2 | Chin1-Chin2",
        "C3-A2, c4:a1 | LOC-A2, ROC-A1 | CHIN",
        "C3, C4 | LOC, ROC | chin",
        "EEG F4-M1 | EOG E1-M2 | EMG chin",
        "FP1-A2, CZ-A1, CZ2-A1, O1-A2 | EOG1, EOG2 | EMG1",
        "Fp2-F4, F4-C4, C4A1 | ROC-LOC | EMG1-EMG2",
        "EEG L, EEG R, EEG F7-O1 |  | ",
        "PSG_C3, PSG_O2, HB_1, HB_2 | PSG_EOG | PSG_EMG",
        "EEG C3-LE, F3-M1M2, O1-AVG, EEG 001 | EEG LOC-A2, LEOG, EOG Fp1-M2, EOGh | 1-2",
    ],
)
def test_every_naming_scheme_works_beside_decoys(scheme):
    decoys = (
        "ECG, EEG EKG1-Ref, ECG1-ECG2, C4-M1 (Imp), C3 Impédance, EEG1_Off, EOG-L_Off, EMG_Off, "
        "Left Leg, EMG LAT, EMG leg, SpO2, CO2, PO2 Flow, PSG_THOR, HB_IMU_1, HB_PULSE, M1M2, "
        "F, 1, Status, EEG Photic, DX1-DX2, Pleth, LE, Position"
    )
    labels = [label for part in scheme.split(" | ") for label in part.split(", ") if label]
    assert chosen(", ".join([decoys, *labels]), emg=None) == scheme


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("C3, C4, Cz, M1, M2, E1, E2", "C3-M2, C4-M1, Cz-M1 | E1-M2, E2-M1"),
        ("c3, C4, a1, A2, LOC, ROC", "c3-A2, C4-a1 | LOC-A2, ROC-a1"),
        ("EEG C3-Ref, EEG A2-Ref", "EEG C3-Ref-EEG A2-Ref | "),
        ("C3, M1", "C3-M1 | "),
        ("C4, M1, C4-M1, E2, E2-M2, M2", "C4-M1 | E2-M2"),
        ("C4-M1, EEG C4-A1, A1-C4", "C4-M1 | "),
        ("A1, A2, A3, A4", "A1, A2, A3, A4 | "),
        ("E1, E2, E3, E4, E5", "E1, E2, E3, E4, E5 | "),
    ],
)
def test_raw_leads_are_referenced_and_counted_once(labels, expected):
    assert chosen(labels) == expected


def test_a_stored_derivation_has_its_raw_leads_to_fall_back_on():
    (alternatives,) = montage("C4, M1, M2, C4-M1").channels
    assert [way.name for way in alternatives] == ["C4-M1", "C4 minus M1", "C4-M2", "C4"]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("C4, M1, LChin, RChin, CChin", "LChin-RChin"),
        ("C4, M1, EMG1, EMG2, EMG3", "EMG1-EMG2"),
        ("C4-M1, EMG1, EMG2, EMG3", "EMG1"),
        ("C4, M1, EMG L, EMG R, EMG chin", "EMG chin"),
        ("C4, M1, 1, 1-2, 1-F", "1-2"),
    ],
)
def test_there_is_one_chin_channel(labels, expected):
    assert chosen(labels, emg=None) == f"C4-M1 |  | {expected}"


def test_unit_and_rate_overrule_a_label():
    leads = [lead("C4-M1", unit="kOhm"), lead("C3-M2", rate=1), lead("O2", unit="%"), lead("EOG")]
    assert chosen(leads) == " | EOG"
    assert list(montage(leads).dropped) == ["C4-M1", "C3-M2", "O2"]


def test_a_dense_cap_is_thinned_but_keeps_the_scoring_sites():
    labels = [f"E{n}" for n in range(1, 129)] + ["C3", "O2"]
    result = montage(", ".join(labels))
    names = [first.name for first, *_ in result.channels]
    assert len(names) == MAX_CHANNELS
    assert {"C3", "O2"} <= set(names)
    assert sorted([*names, *result.unused]) == sorted(labels)


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ({"eeg": ["C4"]}, "C4 | E1-A2"),
        ({"eeg": ["c4-a2"], "eog": []}, "C4-A2 | "),
        ({"eeg": ["C4-M1", "F3_M2"], "eog": []}, "C4-A1, EEG F3-A2 | "),
        ({"eeg": ["X-1-A1"], "eog": []}, "X-1-A1 | "),
        ({"eog": ["EEG F3-A2"]}, "C4-A1 | EEG F3-A2"),
    ],
)
def test_naming_one_kind_leaves_the_other_to_be_found(wanted, expected):
    assert chosen("C4, A1, A2, E1, EEG F3-A2, X-1", **wanted) == expected


@pytest.mark.parametrize(
    ("name", "cause"),
    [("O2-M1", "no channel 'O2-M1', only C4, M1, EMG"), ("EMG", "1 Hz"), ("C4-M1", "rate")],
)
def test_a_name_that_cannot_be_honoured_is_refused(name, cause):
    with pytest.raises(InputError, match=rf"night\.edf: .*{cause}"):
        montage([lead("C4"), lead("M1", rate=200), lead("EMG", rate=1)], eeg=[name])

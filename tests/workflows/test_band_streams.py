from dataclasses import dataclass

import numpy as np
import pytest

from nap_jax.core.errors import InputError
from nap_jax.io.band_tables import BandNight, write_band_night
from nap_jax.workflows import band_streams, shipped


def night_of(subject):
    power = np.full((8, 3, 5), subject, np.float32)
    return BandNight(f"SC4{subject:02}1", f"SC4{subject:02}", np.arange(8) % 5, power)


@dataclass(frozen=True)
class Telltale:
    """Its first output has a bit set for each subject that it was fitted on."""

    def fit(self, nights, effort):
        seen = sum(2.0 ** night.log_power[0, 0, 0] for night in nights)
        return lambda power, modality: np.full((len(power), 5), seen)


@pytest.fixture(autouse=True)
def telltale(monkeypatch):
    for module in (band_streams, shipped):
        monkeypatch.setattr(module, "KINDS", {"telltale": Telltale()})


def test_no_predictor_saw_its_own_night_or_a_test_subject(tmp_path):
    folds = [[night_of(subject) for subject in range(first, 12, 4)] for first in range(4)]
    training, validation, test = band_streams.nested_streams(["telltale"], folds, 1, tmp_path)
    assert [night.subject for night in test] == ["SC401", "SC405", "SC409"]
    assert len({night.subject for night in [*training, *validation, *test]}) == 12
    for night in [*training, *validation, *test]:
        bits = int(night.flat()[0, 0, 0])
        seen = {subject for subject in range(12) if bits >> subject & 1}
        assert len(seen) == 6
        assert seen.isdisjoint({1, 5, 9, int(night.subject[3:])})


def test_the_pool_needs_only_the_tables_that_a_user_can_make(tmp_path):
    for night in map(night_of, range(18, 24)):
        write_band_night(night, tmp_path / f"{night.name}.npz", 0, "made up")
    pool = shipped.Pool.build(tmp_path, tmp_path / "cache")
    streams = pool.assorted(pool.nights, ["telltale"], range(4))
    assert {night.subject for night in streams} == {"SC420", "SC421", "SC422", "SC423"}
    assert [night.flat().shape[1] for night in streams] == [3, 1] * 4
    with pytest.raises(InputError, match="SC4201: its table has no model_stages"):
        pool.hard(pool.nights[0], [0])

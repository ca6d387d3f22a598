from dataclasses import replace

import numpy as np
import pytest

import nap_jax
from nap_jax.signals.overview import spectrogram


def titles(figure):
    return [axes.get_title("left").partition(":")[0] for axes in figure.axes]


def test_the_panels_share_the_clock_and_show_the_stages(result):
    figure = result.plot()
    assert len(figure.axes) == 7
    assert {axes.get_xlim() for axes in figure.axes} == {(23, 23.5)}
    top = figure.axes[0]
    assert "23:15" in [tick.get_text() for tick in top.get_xticklabels()]
    names = [tick.get_text() for tick in top.get_yticklabels()]
    drawn = ["?" if np.isnan(y) else names[int(y)] for y in top.lines[0].get_ydata()[::2]]
    assert drawn == result.hypnogram.labels


def test_a_failed_lead_is_masked_and_has_no_weight(result):
    quality, weights = (a.images[0].get_array() for a in result.plot("quality", "channels").axes)
    assert quality[:, [0, 3, 59]].tolist() == [[0, 1, 0], [0, 1, 1], [2, 2, 2]]
    assert weights[:, [0, 3, 59]].tolist() == [[0.5, None, 1], [0.5, None, 0]]


def test_a_result_without_streams_has_a_report(result, tmp_path):
    plain = replace(result, streams=None, weights={})
    assert titles(plain.plot()) == titles(result.plot())[:-2]
    plain.save(tmp_path, "plain")
    assert "weight" not in (tmp_path / "plain.html").read_text().partition("</style>")[2].lower()
    with pytest.raises(nap_jax.InputError, match="nothing to show"):
        plain.plot("channels")
    with pytest.raises(nap_jax.InputError, match="choose from hypnogram"):
        plain.plot("hypnogramme")


def test_a_result_draws_itself_whatever_its_channels_are_called(result):
    assert replace(result, dropped={"": "flat"})._repr_png_().startswith(b"\x89PNG")


def test_the_spectrogram_finds_a_rhythm_at_its_frequency():
    (channel,) = nap_jax.simulate_night(0.05, eog=[], rate=256).recording.channels
    rhythm = 500 * np.sin(2 * np.pi * 13 * np.arange(len(channel.samples)) / 256)
    found = spectrogram(replace(channel, samples=channel.samples + rhythm))
    assert set(found.frequencies[found.decibels.argmax(1)]) == {13}

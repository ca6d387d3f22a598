import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import nap_jax
from nap_jax.core.errors import InputError
from nap_jax.predictors.robustsleepnet import checkpoints
from nap_jax.predictors.robustsleepnet.checkpoints import CHECKPOINTS, FILE, VARIABLE

DEFAULT, OTHER = CHECKPOINTS.values()


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    """An empty folder that stands in for the authors' repository, and an empty cache."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(checkpoints, "SOURCE", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("NAP_JAX_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv(VARIABLE, raising=False)
        yield folder
        server.shutdown()


@pytest.fixture
def put(real_data):
    def put(checkpoint, folder):
        folder.mkdir(parents=True, exist_ok=True)
        return shutil.copyfile(real_data / "robustsleepnet" / checkpoint.id / FILE, folder / FILE)

    return put


def test_it_is_downloaded_once_and_again_only_if_damaged(served, put, capsys):
    published = put(DEFAULT, served / DEFAULT.id)
    assert DEFAULT.on_disk() is None
    assert round(sum(tensor.size for tensor in DEFAULT.tensors().values()), -4) == 180_000

    DEFAULT.on_disk().write_bytes(published.read_bytes()[:-1])
    assert DEFAULT.on_disk() is None
    DEFAULT.tensors()

    published.unlink()
    assert DEFAULT.tensors()["classifier.bias"].shape == (5,)
    assert not capsys.readouterr().out


def test_a_wrong_download_is_refused_and_not_kept(served, tmp_path):
    (served / DEFAULT.id).mkdir()
    (served / DEFAULT.id / FILE).write_text("<html>Please log in</html>")
    with pytest.raises(InputError, match=f"wrong SHA-256.*{VARIABLE}"):
        DEFAULT.tensors()
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_failed_download_stops_staging_and_says_how_to_go_on():
    night = nap_jax.simulate_night(0.05).recording
    with pytest.raises(InputError, match=f"{DEFAULT.id}.*could not be downloaded.*{VARIABLE}"):
        nap_jax.stage(night, predictors="bandnet,robustsleepnet", method="vote")


@pytest.mark.parametrize("place", ["", OTHER.id, f"pretrained_model/{OTHER.id}"])
def test_a_folder_takes_the_place_of_the_download(put, tmp_path, monkeypatch, place):
    path = put(OTHER, tmp_path / "mine" / place)
    monkeypatch.setenv(VARIABLE, str(tmp_path / "elsewhere"))
    assert OTHER.on_disk(tmp_path / "mine") == path
    monkeypatch.setenv(VARIABLE, str(tmp_path / "mine"))
    assert "classifier.bias" in OTHER.tensors()


def test_a_folder_without_the_right_file_is_refused_rather_than_passed_over(served, put, tmp_path):
    put(DEFAULT, served / DEFAULT.id)
    with pytest.raises(InputError, match=f"mine: it has no {FILE}.*save http"):
        DEFAULT.tensors(tmp_path / "mine")
    path = put(OTHER, tmp_path / "mine")
    with pytest.raises(InputError, match="wrong SHA-256"):
        DEFAULT.tensors(tmp_path / "mine")
    with pytest.raises(InputError, match="name the folder"):
        OTHER.tensors(path)

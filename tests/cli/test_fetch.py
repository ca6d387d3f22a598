"""`nap fetch`, against a server on this machine."""

import gc
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from nap_jax.io.cohorts import read_cohort

# pooch leaves the socket of a 404 to the garbage collector.
pytestmark = pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")

FILES = {
    f"sleep-{study}/{night}{ending}": f"{night}{ending}".encode()
    for study, nights in {
        "cassette": ["SC4201", "SC4191", "SC4001"],
        "telemetry": ["ST7011"],
    }.items()
    for night in nights
    for ending in ("E0-PSG.edf", "EC-Hypnogram.edf")
}
SECOND = "sleep-cassette/SC4191E0-PSG.edf"


def listing(files):
    return "".join(f"{hashlib.sha256(data).hexdigest()} {name}\n" for name, data in files.items())


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.removeprefix("/")
        self.server.asked.append(name)
        if (content := self.server.files.get(name)) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: 5 if name == self.server.cut else None])
        return None

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module", autouse=True)
def sockets_collected_here():
    yield
    gc.collect()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files = {**FILES, "SHA256SUMS.txt": listing(FILES).encode()}
        server.asked, server.cut = [], None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(nap, server, tmp_path):
    mirror = f"http://127.0.0.1:{server.server_port}/"
    call = "fetch", "sleep-edf", "-o", tmp_path / "data", "--mirror", mirror, "--json"
    return lambda *options: nap(*call, *options)


def on_disk(tmp_path):
    files = (path for path in tmp_path.rglob("*") if path.is_file())
    return {str(path.relative_to(tmp_path / "data")): path.read_bytes() for path in files}


@pytest.mark.parametrize(
    ("options", "nights"),
    [
        ("", "SC4001 SC4191"),
        ("--subset 78", "SC4001 SC4191 SC4201"),
        ("--subset ST", "ST7011"),
        ("--subset all --nights 1", "SC4001"),
    ],
)
def test_a_subset_arrives_as_a_cohort_with_its_credit(fetch, tmp_path, options, nights):
    result = fetch(*options.split())
    assert on_disk(tmp_path) == {
        name: data for name, data in FILES.items() if data[:6].decode() in nights
    }
    assert result.json["recordings"] == [str(night.recording) for night in read_cohort(tmp_path)]
    assert "Attribution License" in result.stderr
    assert f"Night 1 of {len(nights.split())}" in result.stderr


def test_a_broken_download_keeps_what_is_finished_and_a_rerun_asks_for_the_rest(
    fetch, server, tmp_path
):
    server.cut = SECOND
    assert "run it again" in fetch().json["error"]
    assert on_disk(tmp_path).items() < FILES.items()
    assert len(read_cohort(tmp_path)) == 1

    spoiled = "sleep-cassette/SC4001EC-Hypnogram.edf"
    (tmp_path / "data" / spoiled).write_text("spoiled")
    server.asked, server.cut = [], None
    assert fetch().exit_code == 0
    assert server.asked == ["SHA256SUMS.txt", spoiled, SECOND]
    assert on_disk(tmp_path).items() < FILES.items()


def test_a_file_with_the_wrong_checksum_is_not_kept(fetch, server, tmp_path):
    server.files[SECOND] = b"another file"
    assert "wrong SHA-256" in fetch().json["error"]
    assert SECOND not in on_disk(tmp_path)


def test_no_line_of_the_list_leads_out_of_the_folder(fetch, server, tmp_path):
    places = "..", tmp_path, "sleep-cassette/../..", "sleep-cassette/.."
    strays = {
        f"{place}/SC4011{end}": b""
        for place in places
        for end in ("E0-PSG.edf", "EC-Hypnogram.edf")
    }
    server.files["SHA256SUMS.txt"] += listing(strays).encode()
    assert fetch().exit_code == 0
    assert set(server.asked) - set(FILES) == {"SHA256SUMS.txt"}
    assert on_disk(tmp_path).items() < FILES.items()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<html>Log in</html>", "lists no night"),
        (listing({SECOND: b""}).encode(), "of SC4191"),
        (None, "404"),
    ],
)
def test_a_bad_list_is_refused_and_not_kept(fetch, server, tmp_path, content, message):
    server.files["SHA256SUMS.txt"] = content
    assert message in fetch().json["error"]
    assert not on_disk(tmp_path)


def test_physionets_own_list_gives_the_published_numbers_of_nights(fetch, server, real_data):
    published = (real_data / "sleep-edf/hypnograms/SHA256SUMS.txt").read_bytes()
    server.files["SHA256SUMS.txt"] = published
    server.files["sleep-cassette/SC4001EC-Hypnogram.edf"] = (
        real_data / "sleep-edf/hypnograms/SC4001EC-Hypnogram.edf"
    ).read_bytes()
    for subset, nights in {"20": 39, "78": 153, "st": 44, "all": 197}.items():
        assert f"Night 1 of {nights}:" in fetch("--subset", subset).stderr
    # The real hypnogram passed its check, so the first recording was asked for next.
    assert server.asked[-1] == "sleep-cassette/SC4001E0-PSG.edf"

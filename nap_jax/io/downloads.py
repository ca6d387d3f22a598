"""Downloads that arrive whole and checked, or not at all."""

from pathlib import Path

from nap_jax.core.errors import InputError


def download(url: str, path: Path, sha256: str | None, way_out: str) -> Path:
    """Fetch `url` to `path`, unless the right file is there. A failure ends in `way_out`."""
    import pooch

    pooch.get_logger().setLevel("ERROR")
    checksum = sha256 and f"sha256:{sha256}"
    try:
        pooch.retrieve(url, checksum, fname=path.name, path=path.parent)
    except ValueError as error:
        raise InputError(f"{url}: what arrived has the wrong SHA-256; {way_out}.") from error
    except OSError as error:  # The errors of `requests` are among these.
        raise InputError(f"{url}: it could not be downloaded ({error}); {way_out}.") from error
    return path

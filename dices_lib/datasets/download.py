"""Find a published file: in the DICES_DATA folder, in the cache, or by a checked download."""

import hashlib
import io
import json
import os
import random
import time
import warnings
import zlib
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pandas as pd

from ..files import remove_old_drafts, write_whole
from ..messages import say

_PACKAGE = Path(__file__).parents[1]
# A wheel carries data/ inside the package; a checkout keeps it alongside.
DATA_FOLDER = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"
TIMEOUT_SECONDS = 20
# For a server that is busy: the waits if it names none, and how long to keep trying if it does.
RETRY_SECONDS = (1, 2, 4, 8, 16, 32)
PATIENCE_SECONDS = 600


class DataUnavailableError(OSError, ValueError):
    """The published file is not on this machine and could not be downloaded."""


class TooManyRequestsError(DataUnavailableError):
    """The file can be had, but not yet. A class that shares one address may meet this."""


@dataclass(frozen=True)
class Release:
    base_url: str
    path: str
    size: int
    sha256: str
    rows: int = 0
    removed_raters: list[str] = field(default_factory=list)
    # For a file whose published name does not say what it is.
    saved_as: str = ""
    licence: str = ""
    # A table of scores with no checksum is known by its item ids and the mean of each column.
    means: dict[str, float] = field(default_factory=dict)

    @property
    def file_name(self) -> str:
        return self.saved_as or PurePosixPath(self.path).name

    def matches(self, data: bytes) -> bool:
        if self.sha256:
            return hashlib.sha256(data).hexdigest() == self.sha256
        try:
            table = read_csv(io.BytesIO(data))[["item_id", *self.means]].astype(float)
        except (KeyError, ValueError):
            return False
        off = (table[list(self.means)].mean() - pd.Series(self.means)).abs()
        return sorted(table["item_id"]) == list(range(1, self.rows + 1)) and all(off < 1e-4)

    def check_rows(self, path: Path, rows: int) -> None:
        if rows != self.rows:
            warnings.warn(
                f"{path} has {rows:,} rows and the official file has {self.rows:,}, "
                "so results will differ from the published ones.",
                stacklevel=3,
            )


REGISTRY = {
    name: Release(**entry)
    for name, entry in json.loads((DATA_FOLDER / "registry.json").read_text("utf-8")).items()
}
# The rest of the registry is other people's files, each of which only a chapter or two needs.
RATINGS = ("350", "990", "popquorn")


def locate(release: Release) -> Path:
    """Files in DICES_DATA are the reader's own and are taken as they are. Others are checked."""
    if folder := os.environ.get("DICES_DATA"):
        for name in (release.file_name, f"{release.file_name}.gz", release.path):
            if (path := Path(folder).expanduser() / name).is_file():
                return path

    import pooch

    cache = Path(os.environ.get("DICES_CACHE") or pooch.os_cache("dices_lib")).expanduser()
    cached, reason, kind = cache / release.file_name, "", DataUnavailableError
    remove_old_drafts(cached.parent)
    try:
        if cached.is_file():
            if release.matches(cached.read_bytes()):
                return cached
            cached.unlink()
            reason = "The cached copy was damaged and has been removed. "
        if os.environ.get("DICES_OFFLINE", "").lower() in ("", "0", "false", "no"):
            _download(release, cached)
            return cached
        reason += "DICES_OFFLINE is set, so nothing was downloaded. Unset it to allow a download."
    except (OSError, ValueError) as error:
        reason += _explain(error, _address(release), cache)
        kind = TooManyRequestsError if _status(error) == 429 else kind
    searched = f"DICES_DATA ({folder}) or " if folder else ""
    raise kind(
        f"{release.file_name} is not in {searched}the cache ({cache}). {reason}\n"
        f"To get it by hand, save {release.base_url}/{release.path} "
        f"({release.size / 1e6:.2g} MB) in a folder as {release.file_name}, and set the "
        "environment variable DICES_DATA to that folder."
    )


def read_csv(path: Path | IO[bytes], rows: int | None = None) -> pd.DataFrame:
    """Read a published file, whose dialect is known, with every cell as text.

    Rows are numbered as a spreadsheet shows them, with the header as row 1.
    """
    try:
        with warnings.catch_warnings():
            # pandas only warns when it cuts rows that are longer than the header.
            warnings.simplefilter("error", pd.errors.ParserWarning)
            table = pd.read_csv(
                path, dtype=str, keep_default_na=False, na_values=[""], nrows=rows, index_col=False
            )
    except (OSError, EOFError, ValueError, zlib.error, pd.errors.ParserWarning) as error:
        raise ValueError(
            f"Cannot read {path} as a comma-separated UTF-8 file: {str(error).strip()}"
        ) from error
    table.index += 2
    return table.rename(columns=str.strip).dropna(how="all")


def _address(release: Release) -> str:
    return f"{(os.environ.get('DICES_MIRROR') or release.base_url).rstrip('/')}/{release.path}"


def _download(release: Release, target: Path) -> None:
    """Nothing reaches the disk until the whole file has come and been checked."""
    target.parent.mkdir(parents=True, exist_ok=True)
    _fetch(_address(release), held := io.BytesIO())
    if not release.matches(held.getvalue()):
        raise ValueError("not the published file")
    write_whole({target: held.getvalue()})


def _fetch(address: str, file: IO[bytes]) -> None:
    import pooch
    from requests import HTTPError

    waited, waits = 0.0, iter(RETRY_SECONDS)
    while True:
        try:
            pooch.HTTPDownloader(True, 2**16, timeout=TIMEOUT_SECONDS)(address, file, None)
        except HTTPError as error:
            status, wait = _status(error), _retry_after(error.response) or next(waits, None)
            if not (status == 429 or status >= 500) or not wait or waited + wait > PATIENCE_SECONDS:
                raise
            # Chance spreads out a class that was all turned away at once.
            wait *= random.uniform(1, 1.5)
            say(f"The server answered {status}. Trying again in {wait:.0f} seconds.")
            time.sleep(wait)
            waited += wait
        else:
            return


def _status(error: Exception) -> int:
    return int(getattr(getattr(error, "response", None), "status_code", 0))


def _retry_after(response: Any) -> float:
    """The header gives seconds or a date. 0 if it is absent or cannot be read."""
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    try:
        return Retry().parse_retry_after(response.headers["Retry-After"])
    except (KeyError, InvalidHeader):
        return 0


def _explain(error: Exception, address: str, cache: Path) -> str:
    from requests import exceptions

    if _status(error) == 429:
        return f"The server answered 429 (too many requests) for {address}. Try again later."
    if status := _status(error):
        return (
            f"The server answered {status} for {address}. "
            "Check DICES_MIRROR if you set it, or try again later."
        )
    if isinstance(error, exceptions.ChunkedEncodingError):
        return f"The connection to {address} was cut before the file was complete. Try again."
    if isinstance(error, exceptions.RequestException):
        return (
            f"Could not reach {address} ({type(error).__name__}). "
            "Check your network, and DICES_MIRROR if you set it."
        )
    if isinstance(error, OSError):
        return f"Could not use {cache} ({error}). Set DICES_CACHE to a folder you can write to."
    return (
        f"The file from {address} had the wrong checksum or contents, and was discarded. "
        "Try again, and check DICES_MIRROR if you set it."
    )

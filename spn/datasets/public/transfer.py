"""Fetching one file over HTTP, so that it is either whole and readable or not there."""

import time
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

import requests

from spn.errors import InputError, MissingDataError

ATTEMPTS = 5
PAUSE = 1.0  # Seconds after the first failure; it doubles each time.
TIMEOUT = 60
MOST_BYTES = 16 << 30
CHUNK = 1 << 16


def fetch(url: str, path: Path, verify: Callable[[Path], object]) -> None:
    """Download to a hidden draft, which a later call continues, and rename it once verified.

    Args:
        verify: Raises `InputError` if the file that it is given is damaged.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft, version = (path.with_name(f".{kind}.{path.name}") for kind in ("part", "version"))
    for attempt in range(ATTEMPTS):
        time.sleep(PAUSE * (2**attempt - 1))
        try:
            _continue(url, draft, version)
            verify(draft)
        except requests.RequestException as error:
            cause = str(error)
            status = error.response.status_code if error.response is not None else None
            if isinstance(error, ValueError) or status in (401, 403, 404, 410):
                break
        except InputError as error:
            cause = str(error).replace(str(draft), "what arrived")
            draft.unlink(missing_ok=True)
        else:
            draft.replace(path)
            version.unlink()
            return
    if not draft.exists():
        version.unlink(missing_ok=True)
    raise MissingDataError(f"{url} could not be downloaded: {cause}")


def _continue(url: str, draft: Path, version: Path) -> None:
    """Download the rest of `draft`.

    The file `version` keeps the server's ETag, so that parts of two versions are never joined.
    """
    have = draft.stat().st_size if draft.exists() and version.exists() else 0
    headers = {"Accept-Encoding": "identity"}
    if have:
        headers["Range"] = f"bytes={have}-"
        if tag := version.read_text("latin-1"):
            headers["If-Range"] = tag
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE and have:
            return  # The draft is whole already, or else fails its verification.
        response.raise_for_status()
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            have = 0
        elif not response.headers.get("Content-Range", "").startswith(f"bytes {have}-"):
            raise InputError("the server sent another part than was asked for")
        with draft.open("ab" if have else "wb") as file:
            tag = response.headers.get("ETag") or response.headers.get("Last-Modified", "")
            version.write_text(tag, "latin-1")
            for chunk in response.iter_content(CHUNK):
                if (have := have + file.write(chunk)) > MOST_BYTES:
                    raise MissingDataError(f"{url} is over the limit of {MOST_BYTES >> 30} GiB")

"""The digests of a dataset's files as they were downloaded, in the format of `sha256sum`."""

import re
from pathlib import Path

from spn.errors import InputError
from spn.media.images import read_pixels
from spn.media.video import Clip, is_video
from spn.storage import file_digest

FILE_NAME = "SHA256SUMS"


class Manifest:
    """A dataset's `SHA256SUMS` file.

    Lines are only ever appended, so an interrupted download loses none. If a file is listed twice,
    the later line counts.
    """

    def __init__(self, root: Path) -> None:
        self.root, self._path = root, root / FILE_NAME
        text = self._path.read_text("utf-8", "replace") if self._path.exists() else ""
        lines = re.findall(r"([0-9a-f]{64}) [ *](.+)\n", text)
        self.digests = {name: digest for digest, name in lines}

    def add(self, *names: str) -> None:
        digests = {name: file_digest(self.root / name) for name in names}
        lines = [f"{d}  {name}\n" for name, d in digests.items() if self.digests.get(name) != d]
        with self._path.open("a", encoding="utf-8", newline="\n") as file:
            file.write("".join(lines))
        self.digests |= digests

    def holds(self, name: str) -> bool:
        """Whether the file is listed, and still has the listed digest."""
        path = self.root / name
        return name in self.digests and path.is_file() and file_digest(path) == self.digests[name]


def verify_media(path: Path) -> None:
    """Decode a photo, or read a clip's packets. Neither dataset publishes checksums."""
    if not is_video(path):
        read_pixels(path)
    elif Clip(path).damaged:
        raise InputError(f"{path} is truncated or damaged")

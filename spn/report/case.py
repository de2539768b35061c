"""The details of a case, which the examiner supplies for the head of a report."""

import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

from spn.errors import InputError
from spn.storage import StrPath

MAX_FILE_BYTES = 65_536


@dataclass(frozen=True)
class Case:
    """The particulars at the head of a report. An empty field becomes a line to fill in by hand.

    Attributes:
        case: The case's number or name.
        exhibit: The label of the evidence.
        examiner: Who signs the report.
        device: The camera or phone that was examined.

    Examples:
        >>> spn.Case(case="2027/0142", exhibit="B")
        Case(case='2027/0142', exhibit='B', examiner='', device='')
    """

    case: str = ""
    exhibit: str = ""
    examiner: str = ""
    device: str = ""

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read the fields from a TOML file.

        Args:
            path: A file of lines such as `exhibit = "B"`.

        Returns:
            The case, with empty text in the fields that the file leaves out.

        Raises:
            InputError: The file is unreadable, is not TOML, or sets an unknown or unquoted field.

        Examples:
            >>> _ = Path("case.toml").write_text('exhibit = "B"')
            >>> spn.Case.load("case.toml").exhibit
            'B'
        """
        names = [field.name for field in fields(cls)]
        try:
            values = tomllib.loads(_text_of(path))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f'{path} must hold lines such as exhibit = "B": {error}') from error
        for name, value in values.items():
            if name not in names:
                raise InputError(f"{path} sets {name}, which is none of {', '.join(names)}")
            if not isinstance(value, str):  # TOML would read 2024_01 or 17.10 as another number.
                raise InputError(f"{path} must give the {name} in quotes")
        return cls(**values)


def _text_of(path: StrPath) -> str:
    if not Path(path).is_file():
        raise InputError(f"{path}: no such case file")
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES >> 10} KiB")
        # Windows PowerShell writes UTF-16, and Notepad may add a byte-order mark.
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not Unicode text; save it as UTF-8") from error

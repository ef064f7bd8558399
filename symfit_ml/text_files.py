"""The bytes and the text of an input file, within a limit on its size."""

from pathlib import Path

import charset_normalizer

from symfit_ml.errors import DataError

MEGABYTE = 1_000_000


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > limit or len(content := file.read(limit + 1)) > limit
    except (OSError, ValueError) as failure:
        raise DataError(f"Cannot read {path}: {getattr(failure, 'strerror', failure)}.") from None
    if too_large:
        raise DataError(f"{path} is larger than the limit of {limit // MEGABYTE} MB for such a file.")
    return content


def read_text(path: Path, limit: int) -> str:
    """A file in UTF-8, UTF-16 or Windows-1252, with every line ending as a line feed."""
    encodings = ["utf_8", "utf_16", "cp1252"]
    matches = charset_normalizer.from_bytes(read_bytes(path, limit), cp_isolation=encodings, threshold=10)
    # Its own ranking goes by how much a text is like prose, which puts UTF-8 minus signs into Windows-1252.
    match = min(matches, key=lambda match: encodings.index(match.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise DataError(f"{path} is not a text file. Save it as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

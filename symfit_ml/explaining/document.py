"""One source for every format."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from symfit_ml.explaining.blocks import Block


@dataclass(frozen=True, repr=False)
class Document:
    title: str
    blocks: Sequence[Block]

"""The text of a formula: pasted characters made plain, and errors that point at a place in it."""

import re
import unicodedata
from dataclasses import dataclass

from symfit_ml.errors import NotationError
from symfit_ml.notation.limits import MAX_LENGTH

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱᵃᵇᵏᵐʳᵗˣʸᴺᵅᵝᶿ"
_SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₘₙₓ"
_PASTED = (
    dict.fromkeys("−–—‐‑‒", "-")
    | dict.fromkeys("·⋅×∗∙•", "*")
    | dict.fromkeys("÷∕⁄", "/")
    | dict.fromkeys("\u200b\u2060\u2061\u2062\ufeff", " ")
    | {"≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=", "′": "'", "’": "'", "″": "''", "∣": "|"}
    | {"≈": r"\approx ", "≃": r"\approx ", "∝": r"\propto ", "≡": r"\equiv ", "∞": r"\infty ", "∈": r"\in "}
    | {"∑": r"\sum ", "∏": r"\prod ", "∫": r"\int ", "√": r"\sqrt ", "∂": r"\partial ", "±": r"\pm "}
    | {"⟨": r"\langle ", "⟩": r"\rangle ", "〈": r"\langle ", "〉": r"\rangle ", "ℓ": r"\ell "}
    | {"⇒": "=>", "⟹": "=>", "⇔": "<=>", "∴": "=>", "→": "->", "…": r"\dots ", "⋯": r"\dots "}
    | {"𝔼": r"\mathbb{E}", "ℐ": r"\mathcal{I}", "ℒ": r"\mathcal{L}", "½": "(1/2)", "¼": "(1/4)", "¾": "(3/4)"}
)
_ACCENTS = {"\u0302": r"\hat ", "\u0304": r"\bar ", "\u0305": r"\bar "}
_ELLIPSIS = r"(?:\\[lc]?dots[bc]?|\.\.\.|…|⋯)"
_PIECE = re.compile(
    # x_1, ..., x_n is the column x, and x_1 + ... + x_n is its sum.
    rf"(?P<column>[A-Za-z])_\{{?1\}}?\s*(?P<joint>[,+])\s*(?:(?P=column)_\{{?2\}}?\s*(?P=joint)\s*)?{_ELLIPSIS}"
    r"\s*(?P=joint)\s*(?P=column)_(?:[nN]|\{[nN]\})"
    r"|(?P<word>[A-Za-z]{2}[âêîôû]|[A-Za-z][âêîôû](?=[A-Za-z]))"  # the â of a word is no estimate
    rf"|(?P<raised>[{_SUPERSCRIPTS}]+)|(?P<lowered>[{_SUBSCRIPTS}]+)|.[\u0302\u0304\u0305]?",
    re.DOTALL,
)


class Unreadable(NotationError):
    """Text that cannot be read, with the `reason` and the `position` in it, counted from 0."""

    reason: str
    position: int


@dataclass(frozen=True)
class Source:
    """`text` is `original` in plain characters, and ``text[k]`` came from ``original[places[k]]``."""

    original: str
    text: str
    places: tuple[int, ...]
    latex: bool

    def pointing(self, reason: str, at: int) -> str:
        """A reason, with the neighbourhood of ``text[at]`` and a caret under it."""
        place = self.places[min(at, len(self.text))]
        first = max(0, place - 70)
        excerpt = "".join(c if c.isprintable() else " " for c in self.original[first : place + 30])
        return f"{reason}\n    {excerpt}\n    {' ' * (place - first)}^"

    def error(self, reason: str, at: int) -> Unreadable:
        error = Unreadable(self.pointing(reason, at))
        error.reason, error.position = reason, self.places[min(at, len(self.text))]
        return error


def source_of(original: str) -> Source:
    """Prepare text for reading. It counts as LaTeX if it has a backslash or a script in braces."""
    if len(original) > MAX_LENGTH:
        reason = f"The formula has {len(original):,} characters, and the limit is {MAX_LENGTH:,}. Shorten it."
        raise Source(original[:60], "", (0,), False).error(reason, 0)
    pieces = [(_plain(piece), piece.start()) for piece in _PIECE.finditer(original)]
    places = (*(start for text, start in pieces for _ in text), len(original))
    latex = re.search(r"\\|[_^]\{", original) is not None
    return Source(original, "".join(text for text, _ in pieces), places, latex)


def _plain(piece: re.Match[str]) -> str:
    if piece["column"]:
        return f"{piece['column']}_i " if piece["joint"] == "," else rf"(\sum {piece['column']}_i)"
    if piece[0].isascii() or piece["word"] or piece[0] in _PASTED:
        return _PASTED.get(piece[0], piece[0])
    plain = unicodedata.normalize("NFKC", piece[0]).replace("−", "-")
    if piece["raised"] or piece["lowered"]:
        return f"^({plain})" if piece["raised"] else f"_{{{plain}}}"
    parts = unicodedata.normalize("NFD", plain)
    return f"{_ACCENTS[parts[1:]]}{{{parts[0]}}}" if parts[1:] in _ACCENTS else plain

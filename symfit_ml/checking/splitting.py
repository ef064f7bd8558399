"""One line into its statements: arrows, commas and words between them are not mathematics."""

import re
from collections.abc import Callable
from dataclasses import replace

from symfit_ml.checking.extraction import RELATION, has_relation
from symfit_ml.notation.source import Source

_INDEX_RANGE = r"[ijk]\s*=\s*[01]\s*,\s*(?:2\s*,\s*)?(?:\\[lc]?dots|\.\.\.)\s*,?\s*[nN]"
_ASIDES = re.compile(
    r"^\s*(?:\(\d{1,3}\)\s+(?![-+*/=^])|\d{1,3}[.):]\s+|\(?[a-z]\)\s{2,})"  # the number of the line
    r"|(?:\s{2}|\\q?quad\s*)\(\d{1,3}\)\s*$|(?<!\\)[#%].*"
    rf"|\(\s*{_INDEX_RANGE}\s*\)|{_INDEX_RANGE}|\\forall\s*[ijk]\b"
    r"|^\s*\\lim\s*_\s*\{\s*[nN]\s*\\(?:to|rightarrow)\s*\\infty\s*\}"
    r"|(?:\(\s*)?\b[nN]\s*(?:\\to|\\rightarrow|->)\s*(?:\\infty|inf|oo)\s*\)?"
    r"|\(\s*\\text\{[^{}]*\}\s*\)|\\(?:checkmark|square|blacksquare|qed|qedhere)\b|(?<!\.)\.(?![\d.])(?=[\s$]*$)"
)
_CONSTANT_IN_WORDS = re.compile(
    r"(?<=\+)\s*\(?\\text\{[^{}]*(?:const|independent|without|free of)[^{}]*\}"
    r"(?:(?<=\s\})\s*\\?[A-Za-z]+\)?)?"
)
_MARK = re.compile(
    r"(?P<arrow>\\(?:Rightarrow|Longrightarrow|implies|iff|Leftrightarrow|Longleftrightarrow|therefore|leadsto)"
    r"(?![A-Za-z])|<?==?>)"
    r"|(?P<weak>\\(?:q?quad|to|rightarrow|longrightarrow)(?![A-Za-z])|->|&&|\s{4,})"
    r"|(?P<prose>\\(?:text(?:rm|it|bf)?|mbox)\s*\{(?P<words>[^{}]*)\})"
    r"|(?P<open>\\begin\{\w+\}|\\left\s*\.|\\langle|\\?[({\[])|(?P<close>\\end\{\w+\}|\\rangle|\\?[)}\]])"
    r"|(?P<bar>\\(?:left|right)\s*(?:\||\\[lr]?vert))"
    r"|(?P<layout>&|\\\\)|\\[A-Za-z]+|\\.|(?P<comma>[,;]|:(?!=))|(?P<word>[A-Za-z]\w*)"
)
_JOINING = re.compile(
    "so|and|hence|thus|then|therefore|where|with|for|gives|giving|since|because|if|as|at|which"
)


def statements(source: Source, known: Callable[[str], bool]) -> tuple[Source, list[tuple[int, int]]]:
    """The line with all but its mathematics blanked, and the span of each statement."""
    text = _ASIDES.sub(lambda aside: " " * len(aside[0]), _unboxed(_between_dollars(source.text)))
    text = _CONSTANT_IN_WORDS.sub(lambda words: " const".ljust(len(words[0])), text)
    kept, cuts, weak, depth = list(text), [(0, 0)], [], 0
    for mark in _MARK.finditer(text):
        start, end = mark.span()
        depth += bool(mark["open"]) - bool(mark["close"])
        if mark["bar"]:
            depth += 1 if "left" in mark[0] else -1
        if depth > 0:
            continue
        if mark["layout"] or mark["weak"] == "&&":
            kept[start:end] = " " * (end - start)
        if mark["weak"]:
            weak.append(mark.span())
        elif mark["arrow"] or mark["comma"] or _is_prose(mark, text, cuts[-1][1], known):
            cuts.append(mark.span())
    text = "".join(kept)
    spans = [(first, last) for (_, first), (last, _) in zip(cuts, [*cuts[1:], (len(text), 0)], strict=True)]
    spans = [part for span in spans for part in _at_spaces(text, span, weak)]
    filled = [(a, b) for a, b in spans if re.sub(r"\\q?quad|\\[,;:! ]|[\s.]", "", text[a:b])]
    return replace(source, text=text), filled


def _between_dollars(text: str) -> str:
    parts = re.split(r"(\$+)", text)
    if len(parts) < 5:
        return text
    return "".join(part if k % 4 == 2 else ";" * len(part) for k, part in enumerate(parts))


def _unboxed(text: str) -> str:
    """A box round a whole statement is not a bracket in it."""
    box = re.search(r"\\boxed\s*\{(.*)\}(?=[\s.,;$]*$)", text)
    if box is None or not has_relation(box[1]):
        return text
    return text[: box.start()].ljust(box.start(1)) + box[1] + " " + text[box.end() :]


def _is_prose(mark: re.Match[str], text: str, since: int, known: Callable[[str], bool]) -> bool:
    """Words between statements. Inside one, an unknown word stays, to be reported."""
    after = text[mark.end() :]
    if mark["prose"]:
        words = mark["words"].strip(" .")
        is_name = re.fullmatch(r"\w+", words) and not _JOINING.fullmatch(words)
        return not (known(words) or (is_name and re.match(rf"\s*(?:[(\[_^]|{RELATION})", after)))
    word = mark["word"]
    if not word:
        return False
    if _JOINING.fullmatch(word) and not known(word):
        return word != "if" or " else " not in text
    if text[since : mark.start()].strip() or not word.isalpha():
        return False
    # A known word such as "mean" or "I" is prose only if plain words follow it.
    following = re.match(r"\s+([A-Za-z]{2,})\b(?![_(])", after)
    if known(word) or len(word) == 1:
        return following is not None and not known(following[1])
    if since and not after.strip(" ."):
        return True
    return re.match(r"\s*[:,]|\s+[-\w\\]", after) is not None and not re.match(r"\s+-\s", after)


def _at_spaces(text: str, span: tuple[int, int], weak: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """A wide space or a thin arrow parts two statements only if each has a relation of its own."""
    first, last = span
    parts = []
    for start, end in weak:
        if first <= start and end <= last:
            before, after = text[first:start].strip(), text[end:last].lstrip()
            whole = has_relation(before) and not re.search(rf"(?:{RELATION}|[-+])$", before)
            follows = has_relation(after) and not re.match(rf"{RELATION}|\+", after)
            if not before or (whole and follows):
                parts.append((first, start))
                first = end
    return [*parts, (first, last)]

"""A line of a derivation as chains a = b = c."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp
from lark import Token

from symfit_ml.checking.calculus import has_point
from symfit_ml.checking.loglik_words import LOGLIKS
from symfit_ml.checking.quantities import Lexicon, LogLik
from symfit_ml.checking.reader import Reader
from symfit_ml.checking.splitting import statements
from symfit_ml.notation.names import UndeclaredName, matching, spelled_out
from symfit_ml.notation.source import source_of
from symfit_ml.notation.syntax import (
    Node,
    end_of,
    factors_of,
    fence_of,
    flattened,
    head_of,
    kind_of,
    name_of,
    parse,
    scripts_of,
    start_of,
    subscript_of,
)


@dataclass(frozen=True)
class Side:
    """One member of a chain, with the user's text for it."""

    value: sp.Expr
    text: str

    @property
    def decimals(self) -> int | None:
        """How many are shown, if the side is one decimal number."""
        number = re.fullmatch(r"[-−]?\s*\d*\.(\d+)", self.text)
        return len(number[1]) if number else None


@dataclass(frozen=True)
class Chain:
    """``sides[0] relations[0] sides[1] ...``

    Attributes
    ----------
    inherited
        How many of the sides were stated on earlier lines, which this one continues.
    defines
        The abbreviation that the chain introduces, if it does.
    informal
        Whether a variance in it was written of a parameter without its hat.
    """

    sides: tuple[Side, ...]
    relations: tuple[str, ...]
    inherited: int = 0
    defines: str = ""
    informal: bool = False


def read_line(
    text: str, lexicon: Lexicon, abbreviations: dict[str, sp.Expr], previous: Chain | None
) -> list[Chain]:
    """The chains of one line. Its definitions are added to `abbreviations`."""
    reader = Reader(source_of(text), lexicon, abbreviations)
    reader.source, spans = statements(reader.source, reader.lexer().knows)
    chains: list[Chain] = []
    for start, end in spans:
        chains.append(reader.guarded(partial(_chain, reader, start, end, chains[-1] if chains else previous)))
    return chains


def _chain(reader: Reader, start: int, end: int, previous: Chain | None) -> Chain:
    tokens = reader.lexer().run(start, end)
    continues = bool(tokens) and tokens[0].type == "RELATION"
    if continues and previous is None:
        raise reader.error(
            "This line continues a statement, but the one before it could not be read.", tokens[0]
        )
    if continues:
        tokens.insert(0, Token("NUMBER", "0", start_pos=start, end_pos=start))
    items = parse(tokens, reader.source)
    node = items.children[0]
    if len(items.children) > 1 or kind_of(node) not in ("chain", "terms"):
        raise reader.error("One equation or inequality should stand here.", items.children[-1])
    nodes = list(node.children[::2]) if kind_of(node) == "chain" else [node]
    for relation in node.children[1::2] if kind_of(node) == "chain" else ():
        if relation == "within":
            raise reader.error("Write a range with < and >.", relation)
    relations = [str(r).replace("define", "eq") for r in node.children[1::2]][: len(nodes) - 1]
    is_limit = reader.source.original.lstrip().startswith(r"\lim") and not reader.source.text[:start].strip()
    if is_limit and relations[:1] == ["eq"]:
        relations[0] = "to"
    reader.informal = False
    if continues and previous is not None:
        earlier = replace(previous, inherited=len(previous.sides), defines="")
        return _extended(reader, earlier, nodes[1:], relations)
    if name := _definition(reader, nodes, relations):
        return replace(_extended(reader, Chain((), ()), nodes[1:], relations[1:]), defines=name)
    return _extended(reader, Chain((), ()), nodes, relations)


def _extended(reader: Reader, chain: Chain, nodes: list[Node], relations: list[str]) -> Chain:
    """A chain with more sides. A new name at its end, as in ... ≡ S, is defined by it."""
    sides = [*chain.sides, *(_side(reader, node) for node in nodes[:-1])]
    name = _new_name(reader, nodes[-1]) if sides and relations[-1] == "eq" else None
    if name is None or r"\equiv" not in reader.source.text:
        name = None
        sides.append(_side(reader, nodes[-1]))
    else:
        _define(reader, *name, sides[-1].value)
    joined = (*chain.relations, *relations)[: len(sides) - 1]
    return Chain(
        tuple(sides), joined, chain.inherited, name[0] if name else "", chain.informal or reader.informal
    )


def _side(reader: Reader, node: Node) -> Side:
    value = reader.finished(reader.value(node), node)
    first, last = (reader.source.places[at] for at in (start_of(node), end_of(node)))
    return Side(value, reader.source.original[first:last].strip())


def _definition(reader: Reader, nodes: list[Node], relations: list[str]) -> str:
    """Define the first side by the second, if it is a new name, or ℓ as a multiple of ln L."""
    if not relations or relations[0] != "eq":
        return ""
    if (
        _is_ell(reader, nodes[1])
        and not _is_ell(reader, nodes[0])
        and _side(reader, nodes[0]).value == -reader.lexicon.loglik()
    ):
        nodes[:2] = nodes[1], nodes[0]
    if _is_ell(reader, nodes[0]):
        value = _side(reader, nodes[1]).value
        factor = value / reader.lexicon.loglik()
        if (
            factor.has(LogLik)
            or not factor.free_symbols <= {reader.names.size}
            or factor == 0
            or _is_ell(reader, nodes[1])
        ):
            return ""
        reader.abbreviations[name := spelled_out(name_of(factors_of(nodes[0])[0]))] = value
        return name
    if (new := _new_name(reader, nodes[0])) is None:
        return ""
    _define(reader, *new, _side(reader, nodes[1]).value)
    return new[0]


def _is_ell(reader: Reader, node: Node) -> bool:
    row = factors_of(node)
    if not row or name_of(row[0]) not in LOGLIKS or scripts_of(row[0]) or subscript_of(row[0]):
        return False
    declared = name_of(row[0]) in reader.names.symbols
    return not declared and all(fence_of(f) == "(" and "hat" not in reader.written(f) for f in row[1:])


def _define(reader: Reader, name: str, power: int, value: sp.Expr) -> None:
    reader.abbreviations[name] = value if power == 1 else sp.sqrt(value)


def _new_name(reader: Reader, node: Node) -> tuple[str, int] | None:
    """The name in a side such as S_{xx}, w_i, U(μ) or s², and its power, if it has no meaning yet."""
    row = factors_of(node)
    if not row or not (len(row) == 1 or (len(row) == 2 and has_point(row[1:]))):
        return None
    head, subscript = head_of(row[0]), subscript_of(row[0])
    powers = [reader.value(script) for script in scripts_of(row[0]) if kind_of(script) == "power"]
    if powers not in ([], [2]) or any(kind_of(script) in ("PRIME", "BANG") for script in scripts_of(row[0])):
        return None
    suffix = flattened(subscript or "")
    if kind_of(head) == "accent":
        name = reader.accented_name(head if subscript is None else reader.subscripted(head, subscript))
        if head.children[0] == "tilde":
            return None if not name or name in reader.abbreviations else (name, len(powers) + 1)
        if "__" in name:  # the plain hat or bar of an unknown name is more likely a misspelling
            return None
    else:
        name = name_of(head) and name_of(head) + ("" if suffix in ("", "i", "j") else f"_{suffix}")
    if not name or not (_is_unknown(reader, node, row[0]) or reader.is_spare(name)):
        return None
    return ("chi2", 1) if spelled_out(name) in ("chi", "chi2") else (name, len(powers) + 1)


def _is_unknown(reader: Reader, side: Node, name: Node) -> bool:
    try:
        reader.value(side)
    except UndeclaredName as error:
        return error.position < reader.source.places[end_of(name)] and not matching(
            name_of(name), reader.names.functions
        )
    return False

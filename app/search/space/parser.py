"""The language of constraints and formulas. Text is parsed into a tree, and never run as code.

The parser is recursive descent, with Python's precedence and bounds on what it accepts.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import NamedTuple, TypeVar

import numpy as np

from app.domain.base import JsonScalar
from app.domain.errors import Invalid, brief, nearest_hint
from app.domain.limits import MAX_INTEGER, MAX_NESTING, MAX_TEXT_LENGTH
from app.domain.parameters import Parameter
from app.search.space.expressions import Column, Constant, Junction, Node, Operation, Predicate, Sum
from app.search.space.operands import (
    Literal,
    Operand,
    ParseError,
    among,
    as_number,
    as_predicate,
    compare,
    list_of,
    operands_of,
)

MAX_OPERATIONS = 5_000
"""Operators and operands, in all the constraints of a study together."""
_MAX_DEPTH = 4 * MAX_NESTING
_RELATIONS = ("==", "!=", "<", "<=", ">", ">=")
_FUNCTIONS = ("abs", "min", "max")
_WORDS: dict[str, JsonScalar] = {"true": True, "false": False, "null": None}
_WORDS |= {"True": True, "False": False, "None": None}
_Parsed = TypeVar("_Parsed", bound=Node)
_KEYWORDS = frozenset({"and", "or", "not", "in"})

_TOKEN = re.compile(
    r"""(?P<space>\s+)
      | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<word>[^\W\d]\w*(?:\.\w+)*)
      | (?P<name>`(?:[^`]|``)*`)
      | (?P<string>"(?:[^"]|"")*"|'(?:[^']|'')*')
      | (?P<symbol>\*\*|//|<=|>=|==|!=|[-+*/%<>()\[\],])""",
    re.VERBOSE,
)
_HINTS = {
    "=": "write == to compare",
    "&": "write and",
    "|": "write or",
    "!": "write not",
    "^": "write ** for a power",
    "≤": "write <=",
    "≥": "write >=",
} | dict.fromkeys("\"'`", "this quote is never closed")


def parse_constraints(texts: Sequence[str], parameters: Mapping[str, Parameter]) -> list[Predicate]:
    """Return each text's tree, or raise `Invalid` with the constraint, position and cause."""
    parser = _Parser(operands_of(parameters), "constraint", "parameter")
    return [parser.parse(f"constraints.{i}", text, as_predicate) for i, text in enumerate(texts)]


def parse_formulas(
    texts: Mapping[str, str], parameters: Mapping[str, Parameter], metrics: Sequence[str]
) -> dict[str, Node]:
    """Return each formula's tree, in which the metrics' columns follow the parameters'."""
    operands: dict[str, Operand | None] = {**operands_of(parameters)}
    for column, name in enumerate(metrics, len(parameters)):
        operands[name] = None if name in parameters else Column(column, is_integer=False)
    parser = _Parser(operands, "formula", "parameter or declared metric")
    return {
        name: parser.parse(f"metrics.{name}.formula", text, _as_formula)
        for name, text in texts.items()
    }


class _Token(NamedTuple):
    kind: str
    text: str
    offset: int


def _tokenize(text: str) -> Iterator[_Token]:
    """Yield the tokens, and one of kind `end`. Within quotes, a doubled quote stands for itself."""
    offset = 0
    while offset < len(text):
        match = _TOKEN.match(text, offset)
        if match is None:
            hint = _HINTS.get(text[offset], "put a name that holds it in `backticks`")
            raise ParseError(f"unexpected {brief(text[offset])}; {hint}", offset)
        kind, found = str(match.lastgroup), match.group()
        if kind in ("name", "string"):
            found = found[1:-1].replace(found[0] * 2, found[0])
        elif found in _KEYWORDS:
            kind = "symbol"
        if kind != "space":
            yield _Token(kind, found, offset)
        offset = match.end()
    yield _Token("end", "", offset)


def _as_formula(operand: Operand) -> Node:
    if not (node := as_number(operand)).columns:
        raise ParseError("it names no parameter or metric, so it never varies")
    return node


class _Parser:
    """The texts that one parser reads share the bound on operations."""

    def __init__(self, operands: Mapping[str, Operand | None], kind: str, names: str) -> None:
        """An operand of None is ambiguous. `kind` and `names` are words for messages."""
        self._operands, self._kind, self._names = operands, kind, names
        self._tokens: list[_Token] = []
        self._room, self._nesting = MAX_OPERATIONS, 0

    def parse(self, field: str, text: str, convert: Callable[[Operand], _Parsed]) -> _Parsed:
        try:
            with np.errstate(all="ignore"):
                return self._expression(text, convert)
        except ParseError as error:
            where = "" if error.offset is None else f", at character {error.offset + 1}"
            raise Invalid(f"{field}: in {brief(text)}{where}: {error}") from None

    def _expression(self, text: str, convert: Callable[[Operand], _Parsed]) -> _Parsed:
        if len(text) > MAX_TEXT_LENGTH:
            raise ParseError(f"a {self._kind} may have at most {MAX_TEXT_LENGTH} characters")
        self._tokens = list(_tokenize(text))[::-1]
        start = self._next
        operand = self._either()
        if self._next.kind != "end":
            raise self._unexpected("an operator")
        with _located(start):
            node = convert(operand)
            self._admit(node)
        self._room -= node.size
        return node

    def _either(self) -> Operand:
        return self._junction("or", lambda: self._junction("and", self._negation))

    def _junction(self, word: str, part: Callable[[], Operand]) -> Operand:
        starts, parts = [self._next], [part()]
        while self._take(word):
            starts.append(self._next)
            parts.append(part())
        if len(parts) == 1:
            return parts[0]
        predicates = []
        for start, each in zip(starts, parts, strict=True):
            with _located(start):
                predicates.append(as_predicate(each))
        return Junction(predicates, every=word == "and")

    def _negation(self) -> Operand:
        if token := self._take("not"):
            with self._nested(token):
                return as_predicate(self._negation()).negated()
        return self._comparison()

    def _comparison(self) -> Operand:
        left = self._sum()
        if token := self._take("in", "not"):
            if token.text == "not":
                self._expect("in")
            items = self._items("]" if self._expect("[", "(").text == "[" else ")")
            with _located(token):
                predicate = among(left, items)
                self._admit(predicate)
            return predicate if token.text == "in" else predicate.negated()
        links = []
        while token := self._take(*_RELATIONS):
            right = self._sum()
            with _located(token):
                links.append(compare(left, token.text, right))
                self._admit(links[-1])
            left = right
        if len(links) > 1:
            return Junction(links, every=True)
        return links[0] if links else left

    def _sum(self) -> Operand:
        first = self._product()
        terms: list[tuple[float, Node]] = []
        while token := self._take("+", "-"):
            with _located(token):
                terms = terms or [(1.0, as_number(first))]
                terms.append((1.0 if token.text == "+" else -1.0, as_number(self._product())))
        return self._folded(Sum(terms)) if terms else first

    def _product(self) -> Operand:
        left = self._signed()
        while token := self._take("*", "/", "//", "%"):
            with _located(token):
                left = self._operation(token.text, left, self._signed())
        return left

    def _signed(self) -> Operand:
        if token := self._take("+", "-"):
            with self._nested(token):
                sign = 1.0 if token.text == "+" else -1.0
                return self._folded(Sum([(sign, as_number(self._signed()))]))
        base = self._atom()
        if token := self._take("**"):
            with self._nested(token):
                return self._operation("**", base, self._signed())
        return base

    def _atom(self) -> Operand:
        if token := self._take("("):
            with self._nested(token):
                inner = self._either()
            self._expect(")")
            return inner
        if token := self._take("["):
            with _located(token):
                return list_of([] if self._take("]") else self._items("]"))
        if self._next.kind in ("symbol", "end"):
            raise self._unexpected("a name, a number or a string")
        token = self._tokens.pop()
        with _located(token):
            if token.kind == "number":
                return _number(token.text)
            if token.kind == "string":
                return Literal(token.text)
            if token.kind == "word" and self._take("("):
                return self._call(token.text)
            if token.text in self._operands:
                if (operand := self._operands[token.text]) is None:
                    raise ParseError(f"{brief(token.text)} is a parameter and a metric; rename one")
                return operand
            if token.kind == "word" and token.text in _WORDS:
                return Literal(_WORDS[token.text])
            hint = nearest_hint(token.text, self._operands)
            raise ParseError(
                f"unknown {self._names} {brief(token.text)}. {hint} "
                "Strings go in quotes, and odd names in `backticks`."
            )

    def _call(self, name: str) -> Operand:
        if name not in _FUNCTIONS:
            raise ParseError(f"unknown function {brief(name)}; there are {', '.join(_FUNCTIONS)}")
        args = self._items(")")
        if (len(args) == 1) != (name == "abs"):
            raise ParseError(
                f"{name} takes {'one value' if name == 'abs' else 'two values or more'}"
            )
        if name == "abs":
            name, args = "max", [args[0], Sum([(-1.0, as_number(args[0]))])]
        return reduce(lambda left, right: self._operation(name, left, right), args)

    def _items(self, closing: str) -> list[Operand]:
        with self._nested(self._next):
            items = [self._either()]
            while self._take(",") and self._next[:2] != ("symbol", closing):
                items.append(self._either())
        self._expect(closing)
        return items

    def _operation(self, symbol: str, left: Operand, right: Operand) -> Node:
        right = as_number(right)
        if symbol in ("/", "//", "%") and isinstance(right, Constant) and not right.number:
            raise ParseError("division by zero")
        return self._folded(Operation(symbol, as_number(left), right))

    def _folded(self, node: Node) -> Node:
        self._admit(node)
        if node.columns:
            return node
        number = float(node.value({}))
        if not math.isfinite(number):
            raise ParseError("a result is undefined, or too large for a float")
        return Constant(number)

    def _admit(self, node: Node) -> None:
        if node.depth > _MAX_DEPTH:
            raise ParseError(f"more than {_MAX_DEPTH} operations are applied one to another")
        if node.size > self._room:
            raise ParseError(f"a study's {self._kind}s may hold {MAX_OPERATIONS} operations in all")

    @contextmanager
    def _nested(self, token: _Token) -> Iterator[None]:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise ParseError(f"nested more than {MAX_NESTING} deep", token.offset)
        with _located(token):
            yield
        self._nesting -= 1

    @property
    def _next(self) -> _Token:
        return self._tokens[-1]

    def _take(self, *symbols: str) -> _Token | None:
        found = self._next.kind == "symbol" and self._next.text in symbols
        return self._tokens.pop() if found else None

    def _expect(self, *symbols: str) -> _Token:
        if token := self._take(*symbols):
            return token
        raise self._unexpected(" or ".join(map(repr, symbols)))

    def _unexpected(self, wanted: str) -> ParseError:
        found = "the end" if self._next.kind == "end" else brief(self._next.text)
        return ParseError(f"expected {wanted}, found {found}", self._next.offset)


@contextmanager
def _located(token: _Token) -> Iterator[None]:
    """Give the token's position to an error that has none yet."""
    try:
        yield
    except ParseError as error:
        if error.offset is None:
            error.offset = token.offset
        raise


def _number(text: str) -> Constant:
    if len(text) > 40 or math.isinf(float(text)):
        raise ParseError("this number is too large or too long")
    if text.isdigit() and int(text) > MAX_INTEGER:
        raise ParseError("this integer is too large: above 2^53, write it as a float, such as 1e18")
    return Constant(float(text))

"""The templates of a trial's command, which is a list of words, and of `--setup`, a shell's line.

A plain placeholder of a parameter with a `when` is accepted only where it is certain which words
to leave out while that parameter is inactive.
"""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from itertools import dropwhile
from typing import Any, NamedTuple

from quantiler._cli import process
from quantiler._cli.placeholders import (
    Parts,
    Placeholder,
    Template,
    any_name,
    placeholders_in,
    refusal,
    render,
)
from quantiler._definition import Fields, listed_values
from quantiler._errors import Invalid

# What may stand before and after the placeholder in a word that is one setting and nothing else.
_OPTION_PREFIX = re.compile(r"--?[\w.:+-]*[^\W\d]|--?[\w.:+-]+=")
_ASSIGNMENT_PREFIX = re.compile(r"[+\w][\w./+-]*=")
_UNIT = re.compile(r"[A-Za-z%]*")
_OPTION_NAME = re.compile(r"--?[^\W\d][\w.-]*")
# Compilers' options whose value is itself an option.
_FORWARDING_OPTION = re.compile(r"-mllvm|-X[a-z]+")
_QUOTED = re.compile(r"""\\.|'([^']*)'|"((?:\\.|[^"\\])*)\"""", re.DOTALL)
_SHELL_OPERATOR = re.compile(r"[;&|<>()\n]+")


class _Word(NamedTuple):
    source: str
    parts: Parts


class CommandTemplate(Template):
    """A command that no shell reads, so each word stays one word whatever its values hold."""

    def __init__(self, words: Sequence[str], parameters: Mapping[str, Fields]) -> None:
        """Parse the command, or raise `Invalid` if what a trial should run is in doubt."""
        super().__init__(words, parameters)
        self.has_trial_number |= any("QUANTILER_TRIAL" in word for word in words)
        self._words = list(map(_Word, words, self._parts))
        self._owners: dict[int, str] = {}
        """By index, the words that are left out while that parameter is inactive."""
        for index, word in enumerate(self._words):
            _refuse_two_words_in_one(word)
            if names_at_risk := set(self._may_be_inactive(word.parts)):
                name = min(names_at_risk)
                self._owners |= dict.fromkeys(self._words_owned_by(name, index), name)

    def fill(self, params: Mapping[str, Any], number: int) -> list[str]:
        """Return the words of a trial's command."""
        values = self._values(params, number)
        kept = (word for index, word in enumerate(self._words) if self._is_kept(index, values))
        return [render(word.parts, values) for word in kept]

    def show(self, params: Mapping[str, Any], number: int) -> str:
        """Return a trial's command as it would be typed into a shell."""
        return shlex.join(self.fill(params, number))

    def _is_kept(self, index: int, values: Mapping[str, Any]) -> bool:
        is_active = index not in self._owners or self._owners[index] in values
        return is_active and not _is_switched_off(self._words[index].parts, values)

    def _words_owned_by(self, name: str, index: int) -> list[int]:
        """Return the indices of the words that go with this parameter, or raise if in doubt."""
        word, previous = self._words[index], self._words[index - 1]
        prefix, _, suffix = word.source.partition(f"{{{name}}}")
        if index == 0 or len(list(placeholders_in(word.parts))) > 1 or not _UNIT.fullmatch(suffix):
            raise self._ambiguity(name, index)
        is_named = not prefix and _simplified(previous.source) == _simplified(name)
        if is_named and _OPTION_NAME.fullmatch(previous.source):  # --momentum {momentum}
            return [index - 1, index]
        if _OPTION_PREFIX.fullmatch(prefix):  # --momentum={momentum}, -j{jobs}
            stands_alone = not _FORWARDING_OPTION.fullmatch(previous.source)
        elif not prefix and self._is_flag(name):  # gcc {flag}
            stands_alone = not _may_take_value(previous.source)
        elif _may_take_value(previous.source) or self._starts_with_flag(previous) or is_named:
            stands_alone = False
        elif prefix:  # momentum={momentum}
            stands_alone = bool(_ASSIGNMENT_PREFIX.fullmatch(prefix))
        else:  # A positional argument, which must not shift later ones.
            stands_alone = index == len(self._words) - 1
        if not stands_alone:
            raise self._ambiguity(name, index)
        return [index]

    def _is_flag(self, name: str) -> bool:
        """Return whether each of the parameter's values is an option, such as `-funroll-loops`."""
        values = listed_values(self._parameters.get(name, {})) or [None]
        return all(isinstance(each, str) and _OPTION_NAME.match(each) for each in values)

    def _starts_with_flag(self, word: _Word) -> bool:
        first = word.parts[0] if word.parts else ""
        return isinstance(first, Placeholder) and (
            bool(first.operator) or self._is_flag(first.name)
        )

    def _ambiguity(self, name: str, index: int) -> Invalid:
        word, plain = self._words[index].source, f"{{{name}}}"
        before = [self._words[index - 1].source] if index else []
        kept = "".join(f"{shlex.quote(each)} " for each in before)
        meanings = {}
        if word != plain:
            # The placeholder with the option or the list entry that it ends, if there is one.
            setting = rf"(,[^,{{}}\s]*|(?<=\s)-[\w.-]+[ =])?{re.escape(plain)}"
            switched = re.sub(setting, lambda match: f"{{{name}?{match[0]}}}", word)
            meanings[kept + shlex.quote(switched)] = "to leave out only the text after the ?"
        if " " not in word.replace(plain, ""):
            meanings[kept + _switches(name, word)] = f"to leave out the word {word}"
            if before and _may_take_value(before[0]):
                meanings[_switches(name, *before, word)] = f"to leave out {before[0]} too"
        default = shlex.quote(word.replace(plain, f"{{{name}:-VALUE}}"))
        meanings[kept + default] = "to pass VALUE in its place"
        width = max(map(len, meanings))
        return refusal(
            f"{name} has a `when`, and the command does not say what to run while it is inactive. "
            f"In place of {shlex.join([*before, word])}, write",
            *(f"  {written:{width}}  {meaning}" for written, meaning in meanings.items()),
        )


class ShellTemplate(CommandTemplate):
    """A line for `sh`. Values reach it in variables, so it never parses them."""

    def __init__(self, line: str, parameters: Mapping[str, Fields]) -> None:
        atom = rf"""\{{(?:{any_name(parameters)})(?=[}}?:])|{_QUOTED.pattern}|[^\s;&|<>()'"]"""
        token = re.compile(rf"{_SHELL_OPERATOR.pattern}|(?:{atom})+", re.DOTALL)
        self._line, self._tokens = line, list(token.finditer(line))
        if not self._tokens or token.sub("", line).strip():
            raise refusal(f"--setup {line!r} is empty, or has a quote that is not closed.")
        has_operator = any(_SHELL_OPERATOR.fullmatch(each[0]) for each in self._tokens)
        if has_operator and process.IS_WINDOWS:
            raise refusal("On Windows no shell reads --setup. Give it once for each command.")
        super().__init__([_unquoted(each[0]) for each in self._tokens], parameters)
        after_document = dropwhile(lambda word: not word.source.endswith("<<"), self._words)
        if any(any(placeholders_in(word.parts)) for word in after_document):
            raise refusal("--setup fills in no here-document (<<). Write the file with --template.")

    def fill(self, params: Mapping[str, Any], number: int) -> list[str]:
        if process.IS_WINDOWS:
            return super().fill(params, number)
        arguments: list[str] = []

        def reference(value: str) -> str:
            arguments.append(value)
            return f'"$quantiler_{len(arguments)}"'

        script = self._script(params, number, reference)
        # Named, since a function or `set` in the line would change the positional parameters.
        names = "".join(f"quantiler_{n + 1}=${{{n + 1}}}; " for n in range(len(arguments)))
        return ["sh", "-c", names + script, "sh", *arguments]

    def show(self, params: Mapping[str, Any], number: int) -> str:
        return self._script(params, number, shlex.quote)

    def _script(self, params: Mapping[str, Any], number: int, spell: Callable[[str], str]) -> str:
        """Return the line, with each placeholder outside the quotes and spelled by `spell`."""
        values, script, end = self._values(params, number), "", 0
        for index, token in enumerate(self._tokens):
            gap, end = self._line[end : token.start()], token.end()
            if not self._is_kept(index, values):
                continue
            script += gap
            quote = ""
            for part in self._parse(token[0]):
                if isinstance(part, str):
                    script, quote = script + part, _open_quote(part, quote)
                else:
                    is_quoted = quote or not part.text
                    inner = self._parse(part.source if is_quoted else _unquoted(part.source))
                    script += quote + spell(render(inner, values)) + quote
        return script


def _unquoted(word: str) -> str:
    return _QUOTED.sub(lambda found: found[found.lastindex or 0], word)


def _open_quote(text: str, quote: str) -> str:
    """Return the quote that is open after this text, given the one that was open before it."""
    unclosed = re.search("['\"]", _QUOTED.sub("", quote + text))
    return unclosed[0] if unclosed else ""


def _refuse_two_words_in_one(word: _Word) -> None:
    switch = word.parts[0] if len(word.parts) == 1 else None
    if isinstance(switch, Placeholder) and switch.operator == "?":
        option, *rest = switch.source[len(switch.name) + 2 : -1].split() or [""]
        if rest and _OPTION_NAME.fullmatch(option):
            apart = _switches(switch.name, option, *rest)
            raise refusal(f"{word.source} is one word, spaces and all. Write {apart}")


def _is_switched_off(parts: Parts, values: Mapping[str, Any]) -> bool:
    """Return whether the parts are all `?` placeholders that give nothing, so no word at all."""
    return bool(parts) and all(
        isinstance(part, Placeholder)
        and part.operator == "?"
        and (values.get(part.name, False) is False or _is_switched_off(part.text, values))
        for part in parts
    )


def _may_take_value(word: str) -> bool:
    return word.startswith("-") and word != "--" and "=" not in word


def _simplified(name: str) -> str:
    return re.sub(r"[-_.\s]", "", name).lower()


def _switches(name: str, *words: str) -> str:
    return shlex.join(f"{{{name}?{word}}}" for word in words)

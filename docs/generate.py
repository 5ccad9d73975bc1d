"""python docs/generate.py: writes the reference pages that come from the code."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import quantiler
from quantiler._cli import main as client_commands
from typer.main import get_command

from app.api.application import create_app
from app.api.runtime import Runtime
from app.cli.commands import commands as server_commands
from app.settings import Settings
from app.storage.database import Database

Json = Mapping[str, Any]
Lines = Iterator[str]

REFERENCE = Path(__file__).parent / "reference"


def _table(header: list[str], rows: list[list[str]]) -> Lines:
    if rows:
        for row in [header, ["---"] * len(header), *rows]:
            cells = (" ".join(cell.split()).replace("|", "\\|") for cell in row)
            yield f"| {' | '.join(cells)} |"
        yield ""


def _settings() -> Lines:
    yield f"# Settings\n\n{inspect.getdoc(Settings)} A misspelt one gets a warning.\n"
    rows = []
    for name, field in Settings.model_fields.items():
        default = f"`{field.default}`" if field.default and not field.default_factory else ""
        rows.append([f"`QUANTILER_{name.upper()}`", default, field.description or ""])
    yield from _table(["Variable", "Default", "Meaning"], rows)


def _type(schema: Json) -> str:
    if reference := schema.get("$ref"):
        name = reference.rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(dict.fromkeys(map(_type, options)))
    if values := schema.get("enum") or ([schema["const"]] if "const" in schema else []):
        return " or ".join(f"`{value}`" for value in values)
    if schema.get("items"):
        return f"list of ({_type(schema['items'])})"
    if isinstance(values := schema.get("additionalProperties"), dict) and values:
        return f"object of ({_type(values)})"
    kind = schema.get("type", "any")
    return " or ".join(kind) if isinstance(kind, list) else kind


def _field(name: str, schema: Json, is_required: bool, meaning: str) -> list[str]:
    default = schema.get("default")
    note = "required" if is_required else "" if default is None else f"`{default}`"
    return [f"`{name}`", _type(schema), note, meaning]


def _content(part: Json) -> str:
    kinds = part.get("content", {}).items()
    return " or ".join(
        _type(each.get("schema", {})) if kind == "application/json" else f"`{kind}`"
        for kind, each in kinds
    )


def _routes() -> Lines:
    with closing(Database("sqlite:///never-opened.db")) as database:
        document = create_app(Runtime(Settings(), database)).openapi()
    header = ["Name", "Type", "Default", "Meaning"]
    yield "# Routes and schemas\n"
    yield "A server shows the same at `/docs`. [HTTP API](api.md) has the conventions.\n"
    yield "## Routes\n"
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            if method == "head":
                continue
            yield f"### `{method.upper()} {path}`\n\n{operation.get('description', '')}\n"
            if body := _content(operation.get("requestBody", {})):
                yield f"Takes {body}.\n"
            for status, response in operation["responses"].items():
                if status < "300" and (answer := _content(response)):
                    yield f"Answers {status} with {answer}.\n"
            options = [
                _field(x["name"], x["schema"], x.get("required", False), x.get("description", ""))
                for x in operation.get("parameters", [])
                if x["in"] != "path"
            ]
            yield from _table(header, options)
    yield "## Schemas\n"
    for name, schema in sorted(document["components"]["schemas"].items()):
        yield f"### {name}\n\n{schema.get('description', '')}\n"
        if "properties" not in schema:
            yield f"{_type(schema)}\n"
        fields = [
            _field(key, each, key in schema.get("required", ()), each.get("description", ""))
            for key, each in schema.get("properties", {}).items()
        ]
        yield from _table(header, fields)


def _command(path: str, command: Any) -> Lines:
    """Describes a Click command and its subcommands."""
    with command.context_class(command, info_name=path, terminal_width=100) as context:
        usage = " ".join([path, *command.collect_usage_pieces(context)])
        yield f"## `{path}`\n\n```text\n{usage}\n```\n"
        # Click keeps a paragraph that starts with a backspace as it is written.
        for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
            text = paragraph.removeprefix("\b\n")
            yield f"{text}\n" if text == paragraph else f"```text\n{text}\n```\n"
        records = filter(None, (each.get_help_record(context) for each in command.params))
        yield from _table(["Option", "Meaning"], [[f"`{flag}`", text] for flag, text in records])
    for name, each in sorted(getattr(command, "commands", {}).items()):
        if not each.hidden:
            yield from _command(f"{path} {name}", each)


def _commands() -> Lines:
    yield "# Commands\n\n[The command line](command-line.md) has what `--help` does not say.\n"
    yield from _command("quantiler", client_commands)
    yield from _command("quantiler-server", get_command(server_commands))


def _member(name: str, member: Any, level: str) -> Lines:
    yield f"{level} `{name}`\n"
    if callable(member) and not (inspect.isclass(member) and issubclass(member, BaseException)):
        # Annotations are left out, since how they print depends on Python's version.
        parameters = inspect.signature(member).parameters.values()
        bare = [x.replace(annotation=x.empty) for x in parameters if x.name != "self"]
        yield f"```text\n{name.rpartition('.')[2]}{inspect.Signature(bare)}\n```\n"
    yield f"{_markdown(inspect.getdoc(member) or '')}\n"


def _markdown(docstring: str) -> str:
    """Turns the entries under `Args:` and the like into lists."""

    def as_list(section: re.Match[str]) -> str:
        entries = re.sub(r"^    (\S[^:\n]*?): ", r"- `\1`: ", section[2], flags=re.MULTILINE)
        return f"{section[1]}\n\n" + re.sub(r"^ +", "", entries, flags=re.MULTILINE)

    return re.sub(r"^(Args:|Returns:|Raises:)\n((?:    .*\n?)+)", as_list, docstring, flags=re.M)


def _client() -> Lines:
    yield "# The client's names\n\n[Python](python.md) has the rules that they share.\n"
    for name in quantiler.__all__:
        exported = getattr(quantiler, name)
        yield from _member(f"quantiler.{name}", exported, "##")
        for key, member in inspect.getmembers(exported) if inspect.isclass(exported) else ():
            if key[0] != "_" and (inspect.isfunction(member) or isinstance(member, property)):
                yield from _member(f"{name}.{key}", member, "###")


PAGES: dict[str, Callable[[], Lines]] = {
    "settings.md": _settings,
    "routes.md": _routes,
    "commands.md": _commands,
    "client.md": _client,
}


def page(name: str) -> str:
    """Returns the text of a generated page."""
    text = "\n".join(["<!-- Written by docs/generate.py; edit the code. -->\n", *PAGES[name]()])
    return re.sub(r"\n{3,}", "\n\n", text).rstrip() + "\n"


if __name__ == "__main__":
    for file_name in PAGES:
        (REFERENCE / file_name).write_text(page(file_name), "utf-8")

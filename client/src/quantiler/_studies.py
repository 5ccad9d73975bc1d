"""Creating and finding studies, and the other requests that belong to no single study."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING, Any, Literal, get_args

from quantiler._connection import Connection, File, study_path
from quantiler._errors import Conflict, Invalid
from quantiler._notebook import studies_html
from quantiler._parameters import GivenParameter, definition_body
from quantiler._session import StudySession
from quantiler._study import Study
from quantiler._text import log, log_warnings

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

IfExists = Literal["join", "error", "new"]

# A name has up to 200 characters, which leaves room for a number.
_MAX_STEM_LENGTH = 190


class StudyList(list[Study]):
    """A list of studies, which a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return studies_html([study.definition for study in self])


def create_study(
    name: str,
    parameters: Mapping[str, GivenParameter],
    *,
    url: str | None = None,
    token: str | None = None,
    if_exists: IfExists = "join",
    **definition: Any,
) -> Study:
    """Create a study, or join the one that has this name and the same definition.

    Args:
        name: Letters, digits, `.`, `_` and `-`.
        parameters: By name: a `Float`, `Int`, `Ordinal`, `Categorical` or `Bool`, a list of
            choices, or a dict in the server's form.
        url: The server's address. `sqlite:///studies.db` needs no server: the client runs a
            private one on that file. By default QUANTILER_URL, or else `http://127.0.0.1:8000`.
        token: The token, if the server wants one. By default QUANTILER_TOKEN.
        if_exists: If the name is taken: `join` that study, so that one script can run in many
            places; raise `Conflict` with `error`; or with `new` take the next free name, such as
            `bowl-2`. Joining a study that has trials logs their number.
        **definition: Every other field of a study: `direction` or `metrics`, `constraints`,
            `baseline`, `max_trials`, `initial_design`, `strategy`, `learn_from`, and so on.
    """
    fields = {"name": name, "parameters": parameters, **definition}
    return create(Connection(url, token), fields, if_exists)


def load_study(name: str, *, url: str | None = None, token: str | None = None) -> Study:
    """Open an existing study by its name or id. `url` and `token` are as in `create_study`."""
    return load(Connection(url, token), name)


def list_studies(
    search: str | None = None,
    tag: str | Sequence[str] | None = None,
    *,
    deleted: bool = False,
    url: str | None = None,
    token: str | None = None,
) -> list[Study]:
    """List the studies, newest first. `url` and `token` are as in `create_study`.

    Args:
        search: Only those whose name holds this text.
        tag: Only those with this tag, or all of these.
        deleted: The deleted studies instead.
    """
    return find(Connection(url, token), search=search, tag=tag or None, deleted=deleted or None)


def undelete_study(id: str, *, url: str | None = None, token: str | None = None) -> Study:
    """Bring back a deleted study, unless it was purged."""
    connection = Connection(url, token)
    return _opened(connection, connection.request("POST", f"{study_path(id)}/undelete"))


def restore_study(
    path: File, name: str | None = None, *, url: str | None = None, token: str | None = None
) -> Study:
    """Load a JSON export as a new study, under its own name or this one."""
    connection = Connection(url, token)
    fields = connection.upload("/studies/restore", path, {"name": name}, retry_seconds=0)
    return Study(StudySession(connection, fields))


def infer_definition(
    path: File, *, url: str | None = None, token: str | None = None, **options: Any
) -> dict[str, Any]:
    """Draft the keywords of `create_study` from a CSV or xlsx file.

    `options` are the server's: `name`, `direction` or `metrics`, `parameters`, `sheet`, ...
    A question is logged for each column whose role is in doubt, and `roles` answers it.
    """
    return Connection(url, token).upload("/infer", path, options)["definition"]


def read_descriptors(
    path: File, *, url: str | None = None, token: str | None = None, **options: Any
) -> dict[str, Any]:
    """Make a categorical parameter from a CSV or xlsx file with a row for each choice.

    `options` are the server's: `choices` to take only some rows, `key` for the column of names.
    """
    table = Connection(url, token).upload("/descriptors", path, options)
    return {"type": "categorical"} | {key: table[key] for key in ("choices", "descriptors")}


def designs(
    parameters: Mapping[str, GivenParameter],
    *,
    url: str | None = None,
    token: str | None = None,
    **definition: Any,
) -> dict[str, Any]:
    """Fetch how many runs each initial design would need. Nothing is stored.

    The arguments are those of `create_study`, of which only `parameters` is needed.

    Returns:
        A dict whose `designs` each have a `purpose`, the `model` to give in `initial_design`, and
        their default `size` and `min_size`. `grid_size` bounds the number of points of a grid.
    """
    body = definition_body({"parameters": parameters, **definition})
    return Connection(url, token).request("POST", "/designs", body)


def compare(studies: Iterable[Study], **options: Any) -> Figure:
    """Draw each study's best result so far as a Plotly figure. Needs the `analysis` extra.

    Args:
        studies: Up to 50 studies of one server.
        **options: `metric`, `x` (`trial` or `cost`), `log` and `theme`.
    """
    if not (listed := list(studies)):
        raise Invalid("there are no studies to compare")
    if len({each.url for each in listed}) > 1:
        raise Invalid("the studies are on several servers; export them, and restore them on one")
    return listed[0].plot("compare", studies=[each.id for each in listed[1:]], **options)


def server_status(*, url: str | None = None) -> dict[str, Any]:
    """Fetch the server's `version`, and `worker_alive`: only a worker fits models."""
    return Connection(url).request("GET", "/readyz")


def open_dashboard(*, url: str | None = None, browser: bool = True) -> str:
    """Open the dashboard in a browser, and return its link.

    With a `sqlite:///` URL the link signs you in, so keep it to yourself. It works for as long as a
    program uses the file.

    Args:
        url: As in `create_study`.
        browser: With False, only return the link.
    """
    server_status(url=url)  # Raises if there is no server.
    return Connection(url).open_dashboard("/", browser)


def create(connection: Connection, definition: Mapping[str, Any], if_exists: str = "join") -> Study:
    """Do as `create_study`, over this connection."""
    if if_exists not in get_args(IfExists):
        raise Invalid(f"if_exists is 'join', 'error' or 'new', not {if_exists!r}")
    if if_exists == "new" and isinstance(definition.get("name"), str):
        return create_under_free_name(connection, definition)
    try:
        response = connection.send("POST", "/studies", definition_body(definition))
        is_new = response.status_code == 201
        if not is_new and if_exists == "error":
            raise Conflict(f"A study named {definition['name']} exists.")
    except Conflict as error:
        error.args = (f'{error} `if_exists="new"` takes the next free name.',)
        error.code = "study_conflict"
        raise
    study = _opened(connection, connection.parse(response))
    log_warnings(study.definition)
    if not is_new:
        log_joining(study, 'pass `if_exists="new"`')
    return study


def create_under_free_name(
    connection: Connection, definition: Mapping[str, Any], tag: str | None = None
) -> Study:
    """Create a study under its name, or under the next free one, such as `name-2`.

    With a `tag`, the study is given it, and one of those names that has it already is returned as
    it is. So processes that start together get the same study.
    """
    wanted = definition["name"]
    stem = wanted[:_MAX_STEM_LENGTH]
    taken = {each.name: each for each in find(connection, search=stem)}
    tags = {"tags": [*definition.get("tags", ()), tag]} if tag else {}
    for number in count(1):
        name = f"{stem}-{number}" if number > 1 else wanted
        if name not in taken:
            with suppress(Conflict):  # Another process was first.
                study = create(connection, {**definition, **tags, "name": name}, "error")
                break
        if tag and tag in (taken.get(name) or load(connection, name)).definition["tags"]:
            study = load(connection, name)
            break
    if name != wanted:
        log.warning("The study is %s, since the name %s is taken.", name, wanted)
    return study


def load(connection: Connection, name: str) -> Study:
    """Do as `load_study`, over this connection."""
    return _opened(connection, connection.request("GET", study_path(name)))


def find(connection: Connection, **query: Any) -> list[Study]:
    """Do as `list_studies`, over this connection."""
    listed = (
        x for page in connection.pages("/studies", "studies", **query) for x in page["studies"]
    )
    return StudyList(Study(StudySession(connection, fields)) for fields in listed)


def log_joining(study: Study, remedy: str) -> None:
    """Log that a study has been joined, if it has trials, and the `remedy` that starts afresh."""
    counts = study.definition["counts"]
    # Every study with a baseline starts with that one in its queue.
    if (total := sum(counts.values())) > bool(
        study.definition.get("baseline") and counts["queued"]
    ):
        trials = "1 trial" if total == 1 else f"{total} trials"
        log.warning(
            "Joined %s, which already has %s. To start afresh, %s.", study.name, trials, remedy
        )


def _opened(connection: Connection, fields: dict[str, Any]) -> Study:
    session = StudySession(connection, fields)
    session.flush_spool()
    return Study(session)

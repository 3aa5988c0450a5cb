"""The command that opens Neo4j Browser on a saved query."""

import webbrowser
from datetime import UTC, datetime
from enum import StrEnum
from heapq import nlargest
from typing import Annotated
from urllib.parse import urlsplit

import typer

from ebbtide import Client, Entity, Memory, State
from ebbtide.cli.options import AsJson, Namespace
from ebbtide.cli.output import print_json, warn
from ebbtide.cli.serve import load_settings
from ebbtide.client.encoding import moment
from ebbtide.errors import InvalidArgumentError, NotFoundError, UnavailableError
from ebbtide_graph import browser

commands = typer.Typer()
PANEL = "Look inside and connect"
ENTITY_BELIEFS_READ = 1000
ENTITY_BELIEFS_DRAWN = 50


class SavedQuery(StrEnum):
    CHAIN = "chain"
    HELD = "held"
    ABSTRACTION = "abstraction"
    ENTITY = "entity"
    CHANGES = "changes"
    BELIEVED = "believed"
    DISPUTES = "disputes"
    LAST_RUN = "last-run"


_ABOUT_ONE_THING = (SavedQuery.CHAIN, SavedQuery.HELD, SavedQuery.ABSTRACTION, SavedQuery.ENTITY)
_ABOUT_A_DATE = (SavedQuery.HELD, SavedQuery.BELIEVED, SavedQuery.ENTITY)
_STATES_OF_BELIEFS = [each for each in State if each is not State.TRANSCRIPT]


@commands.command(rich_help_panel=PANEL)
def browse(
    about: Annotated[
        str | None, typer.Argument(metavar="[ID|NAME|QUESTION]", help="What to show.")
    ] = None,
    query: Annotated[SavedQuery | None, typer.Option(help="The saved query to open.")] = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="Show what was believed then.")
    ] = None,
    http_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Where your own Neo4j serves HTTP.")
    ] = None,
    open_page: Annotated[
        bool, typer.Option("--open/--no-open", help="Open the link, or only print it.")
    ] = True,
    namespace: Namespace = "default",
    as_json: AsJson = False,
) -> None:
    """Open Neo4j Browser on a belief's history, on an entity, or on the latest changes."""
    if query and bool(about) != (query in _ABOUT_ONE_THING):
        raise InvalidArgumentError(
            f"--query {query} takes {'no' if about else 'an'} id, name or question."
        )
    if as_of and query and query not in _ABOUT_A_DATE:
        raise InvalidArgumentError(f"--query {query} takes no --as-of.")
    when = moment(as_of) if as_of else None
    entity = _find_entity(namespace, about, query) if about else None
    memory = _find(namespace, about, when) if about and not entity else None
    if entity:
        cypher = _entity_query(entity, when)
    else:
        cypher = browser.saved_query(
            query or _fitting_query(memory, when),
            namespace=namespace,
            id=memory.id if memory else "",
            as_of=_local(when or datetime.now(UTC)),
        )
    url, login = _link_and_login(cypher, http_url)
    if as_json:
        print_json({"url": url, "query": cypher, "login": login, "memory": memory})
        return
    print(url, flush=True)
    if memory:
        warn(f"Starting from {memory.id} ({memory.state}): {memory.text:.200}")
    if entity and entity.namesakes:
        warn(f"The name might also mean: {'; '.join(entity.namesakes)}")
    warn(f"{login} Then run the query in the editor.")
    warn("That login can read and change every namespace.")
    warn(f"For favourites, drop the .cypher files of {browser.FOLDER} on the page.")
    if open_page:
        webbrowser.open(url)


def _local(when: datetime) -> str:
    return when.astimezone().isoformat()


def _is_an_id(about: str) -> bool:
    return about.startswith("mem_") and about.isidentifier()


def _find_entity(namespace: str, about: str, query: SavedQuery | None) -> Entity | None:
    """Unless `query` says otherwise, words that are not exactly a name are a question."""
    if query not in (None, SavedQuery.ENTITY) or (_is_an_id(about) and not query):
        return None
    try:
        with Client(namespace) as client:
            found = client.entity(about, limit=ENTITY_BELIEFS_READ)
    except (NotFoundError, InvalidArgumentError):
        if query:
            raise
        return None
    is_named = about.casefold() in map(str.casefold, (found.name, *found.other_names))
    return found if query or (is_named and (found.current or found.former)) else None


def _entity_query(entity: Entity, as_of: datetime | None) -> str:
    """The service has joined the forms of its name, so the query is given the beliefs' ids."""
    beliefs = entity.current + entity.former
    if as_of:
        beliefs = [
            each
            for each in beliefs
            if each.valid_from <= as_of
            and all(as_of < end for end in (each.valid_to, each.expires_at) if end)
        ]
    latest = nlargest(ENTITY_BELIEFS_DRAWN, beliefs, key=lambda each: each.valid_from)
    return browser.saved_query(
        SavedQuery.ENTITY,
        name=f"{entity.name}, on {_local(as_of)}" if as_of else entity.name,
        ids=[each.id for each in latest],
        total=f"{'at least ' if entity.cut else ''}{len(beliefs)}",
    )


def _find(namespace: str, about: str, as_of: datetime | None) -> Memory:
    with Client(namespace) as client:
        if _is_an_id(about):
            return client.get(about)
        hits = client.recall(about, limit=1, as_of=as_of, states=_STATES_OF_BELIEFS, peek=True)
    if not hits or hits[0].weak:
        answered = "answered that at that time" if as_of else "answers that"
        raise NotFoundError(f"No belief in the namespace {namespace} {answered}.")
    return hits[0].memory


def _fitting_query(memory: Memory | None, as_of: datetime | None) -> SavedQuery:
    if as_of:
        return SavedQuery.HELD if memory else SavedQuery.BELIEVED
    if memory:
        return SavedQuery.ABSTRACTION if memory.is_abstraction else SavedQuery.CHAIN
    return SavedQuery.CHANGES


def _link_and_login(cypher: str, http_url: str | None) -> tuple[str, str]:
    # Imported here, as they bring in the driver.
    from ebbtide_graph.private import read_endpoint
    from ebbtide_graph.private.home import Neo4jHome

    settings = load_settings()
    own = settings.neo4j
    if own.uri:
        host = urlsplit(own.uri).netloc.rsplit(":", 1)[0]
        http_url = http_url or f"http://{host}:7474"
        return (
            browser.link(http_url, own.uri, own.username, own.database, cypher),
            f"Log in as {own.username}, with the password of your Neo4j. For the colours, drop "
            f"{browser.FOLDER / 'style.grass'} on the page.",
        )
    endpoint = read_endpoint(settings.home)
    if not endpoint:
        raise UnavailableError(
            f"No private Neo4j is running in {settings.home}. Start one with `ebbtide serve`, "
            "or set NEO4J_URI to the Neo4j that your service uses."
        )
    password_file = Neo4jHome(settings.home).password_file
    return (
        browser.link(
            http_url or endpoint.http_url, endpoint.uri, endpoint.username, "neo4j", cypher
        ),
        f"Log in as {endpoint.username}, with the password in the file {password_file}.",
    )

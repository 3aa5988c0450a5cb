"""The command that opens Neo4j Browser on a saved query."""

import webbrowser
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated
from urllib.parse import urlsplit

import typer

from ebbtide import Client, Memory, State
from ebbtide.cli.options import AsJson, Namespace
from ebbtide.cli.output import print_json, warn
from ebbtide.cli.serve import load_settings
from ebbtide.client.encoding import moment
from ebbtide.errors import InvalidArgumentError, NotFoundError, UnavailableError
from ebbtide_graph import browser

commands = typer.Typer()
PANEL = "Look inside and connect"


class SavedQuery(StrEnum):
    CHAIN = "chain"
    HELD = "held"
    ABSTRACTION = "abstraction"
    CHANGES = "changes"
    BELIEVED = "believed"
    DISPUTES = "disputes"
    LAST_RUN = "last-run"


_ABOUT_ONE_MEMORY = (SavedQuery.CHAIN, SavedQuery.HELD, SavedQuery.ABSTRACTION)
_ABOUT_A_DATE = (SavedQuery.HELD, SavedQuery.BELIEVED)
_STATES_OF_BELIEFS = [each for each in State if each is not State.TRANSCRIPT]


@commands.command(rich_help_panel=PANEL)
def browse(
    about: Annotated[
        str | None, typer.Argument(metavar="[ID|QUESTION]", help="The belief to show.")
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
    """Open Neo4j Browser on a belief's history, or on the latest changes of belief."""
    if query and bool(about) != (query in _ABOUT_ONE_MEMORY):
        raise InvalidArgumentError(
            f"--query {query} takes {'no' if about else 'an'} id or question."
        )
    if as_of and query and query not in _ABOUT_A_DATE:
        raise InvalidArgumentError(f"--query {query} takes no --as-of.")
    when = moment(as_of) if as_of else None
    memory = _find(namespace, about, when) if about else None
    cypher = browser.saved_query(
        query or _fitting_query(memory, when),
        namespace=namespace,
        id=memory.id if memory else "",
        as_of=(when or datetime.now(UTC)).astimezone().isoformat(),
    )
    url, login = _link_and_login(cypher, http_url)
    if as_json:
        print_json({"url": url, "query": cypher, "login": login, "memory": memory})
        return
    print(url, flush=True)
    if memory:
        warn(f"Starting from {memory.id} ({memory.state}): {memory.text:.200}")
    warn(f"{login} Then run the query in the editor.")
    warn("That login can read and change every namespace.")
    warn(f"For favourites, drop the .cypher files of {browser.FOLDER} on the page.")
    if open_page:
        webbrowser.open(url)


def _find(namespace: str, about: str, as_of: datetime | None) -> Memory:
    with Client(namespace) as client:
        if about.startswith("mem_") and about.isidentifier():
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

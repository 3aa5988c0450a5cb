"""Saved queries and a style for Neo4j Browser, and links that open it on one of them.

Browser draws only the nodes in a result, and its Table view prints a node as pages of JSON. So a
query gives a row that says what it left out, then rows of plain values, and last a row of nodes.
Each file stands alone, to be kept as a favourite, and is valid in Cypher 5 as well as 25.
"""

import json
import re
from pathlib import Path
from urllib.parse import quote, urlencode

FOLDER = Path(__file__).parent

# Browser cuts a query short at some of these, even when the link encodes them.
_UNSAFE_IN_A_LINK = re.compile(r"[&#;%=?]")


def saved_query(name: str, /, **values: str | list[str]) -> str:
    """The query with its parameters written in, since a link cannot carry any."""
    text = (FOLDER / f"{name}.cypher").read_text(encoding="utf-8").strip()
    return re.sub(r"\$(\w+)", lambda parameter: _literal(values[parameter[1]]), text)


def _literal(value: str | list[str]) -> str:
    return _UNSAFE_IN_A_LINK.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value))


def link(http_url: str, bolt_uri: str, username: str, database: str, query: str) -> str:
    """Fills in the editor, and all of the login but the password."""
    dbms = bolt_uri.replace("://", f"://{username}@", 1)
    fields = {"dbms": dbms, "db": database, "cmd": "edit", "arg": query}
    return f"{http_url.rstrip('/')}/browser/?{urlencode(fields, quote_via=quote)}"


def style_command() -> str:
    """On one line, for the setting that has Browser run a command after each login."""
    return "style " + " ".join((FOLDER / "style.grass").read_text(encoding="utf-8").split())

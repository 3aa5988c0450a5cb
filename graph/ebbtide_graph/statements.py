"""The Cypher statements, one file each beside the code that runs it, named by its path."""

from functools import cache
from pathlib import Path

STATEMENTS = Path(__file__).parent
# Tests that several places must agree on, and the files that hold them.
_PARTS = {
    "/* o meets $conditions */": "store/meets_conditions.part",
    "/* p is in lane */": "recall/is_in_lane.part",
    "/* the others that event names */": "commit/also_named.part",
    "/* size of o */": "admin/sizes/size_of.part",
}


@cache
def statement(name: str) -> str:
    text = _read(f"{name}.cypher")
    for mark, file in _PARTS.items():
        text = text.replace(mark, _read(file))
    # A user's own server may default to Cypher 5.
    return f"CYPHER 25\n{text}"


def _read(file: str) -> str:
    return (STATEMENTS / file).read_text(encoding="utf-8")

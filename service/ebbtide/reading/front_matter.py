"""The YAML block with which a Markdown file may open."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import yaml

MOST_TAGS = 32
LONGEST_TAG = 64

# A longer block is read as ordinary text, since YAML is slow to parse.
_BLOCK = re.compile(r"---[ \t]*\n(.{0,16384}?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
# In order of preference.
_DATE_FIELDS = ("updated", "modified", "lastmod", "date", "created")


@dataclass(frozen=True, slots=True, kw_only=True)
class FrontMatter:
    text: str = ""
    # How many lines it takes, with both of its fences.
    lines: int = 0
    title: str = ""
    date: datetime | None = None
    tags: tuple[str, ...] = ()


def front_matter(document: str) -> FrontMatter:
    if not (block := _BLOCK.match(document)):
        return FrontMatter()
    text, lines = block[1].strip("\n"), block[0].count("\n") + 1
    try:
        # This loader builds only strings, lists and mappings.
        parsed = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        # Templates and unquoted colons break YAML, and the block is still no heading.
        is_meant = re.match(r"[\w-]+:", text)
        return FrontMatter(text=text, lines=lines) if is_meant else FrontMatter()
    if not isinstance(parsed, dict):
        return FrontMatter()
    fields = {name.lower(): value for name, value in parsed.items()}
    title = fields.get("title")
    return FrontMatter(
        text=text,
        lines=lines,
        title=title if isinstance(title, str) else "",
        date=next(filter(None, (_date(fields.get(each)) for each in _DATE_FIELDS)), None),
        tags=_tags(fields.get("tags")),
    )


def _date(value: object) -> datetime | None:
    if isinstance(value, str):
        with suppress(ValueError, OverflowError):
            # A date may be a wiki link to that day's note.
            date = datetime.fromisoformat(value.strip("[]"))
            return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    return None


def _tags(value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        value = value.split("," if "," in value else None)
    given = value if isinstance(value, list) else []
    names = (each.strip().lstrip("#") for each in given if isinstance(each, str))
    tags = dict.fromkeys(x for x in names if 0 < len(x) <= LONGEST_TAG and x.isprintable())
    return tuple(tags)[:MOST_TAGS]

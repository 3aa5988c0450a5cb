"""Documents. The same name again is a new version, so a moved file must keep its name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from ebbtide import Client, State, limits
from ebbtide.cli.importing.files import File
from ebbtide.cli.importing.source import NOT_UTF8, UNDECODABLE, CannotContinueError, Source
from ebbtide.cli.importing.summary import Summary
from ebbtide.errors import InvalidArgumentError

_IMPORTED = {"imported_from": "document"}
_STANDING = (State.ACTIVE, State.SUPPRESSED, State.ARCHIVED)

Folders = tuple[PurePosixPath, PurePosixPath]


@dataclass(frozen=True)
class Document:
    label: str
    path: PurePosixPath
    text: str


def read(file: File, source: Source) -> Document:
    text: list[str] = []
    size = 0
    for line, piece in source.pieces:
        if UNDECODABLE.search(piece):
            raise CannotContinueError(line, NOT_UTF8)
        if (size := size + len(piece.encode())) > limits.DOCUMENT_BYTES:
            raise CannotContinueError(line, "The document is over 1 MiB. Split it into files.")
        # The source passes over blank lines at the top, which count in a piece's line.
        text.append(piece if text else "\n" * (line - 1) + piece)
    return Document(file.place.label, file.place.path, "".join(text))


def names_for(
    client: Client, documents: Sequence[Document], subject: str | None, given: str | None
) -> list[str]:
    if given:
        inside = (each.path.parts[1:] if each.label else () for each in documents)
        return [str(PurePosixPath(given, *parts)) for parts in inside]
    if not documents:
        return []
    if documents[0].path == PurePosixPath("-"):
        raise InvalidArgumentError("A document from standard input needs --name.")
    stored: defaultdict[PurePosixPath, list[str]] = defaultdict(list)
    for piece in client.list(states=_STANDING, subject=subject or "", where=_IMPORTED):
        stored[PurePosixPath(piece.source)].append(piece.text)
    earlier = earlier_names(documents, stored)
    return [str(earlier.get(each.path, each.path)) for each in documents]


def earlier_names(
    documents: Sequence[Document], stored: Mapping[PurePosixPath, Iterable[str]]
) -> dict[PurePosixPath, PurePosixPath]:
    """A folder was renamed if most of its documents are stored, word for word, under another."""
    # Imported here, as it brings in the parsers.
    from ebbtide.reading.documents import read_document

    taken = {each.path for each in documents}
    elsewhere = defaultdict(list)
    for path in stored.keys() - taken:
        elsewhere[path.name, _gist(stored[path])].append(path)
    file_names = {name for name, _ in elsewhere}
    unknown = [each for each in documents if each.path not in stored]
    votes: Counter[Folders] = Counter()
    for each in unknown:
        if each.path.name in file_names:
            gist = _gist(piece.text for piece in read_document(each.text, each.path.name).pieces)
            votes.update(_differing(each.path, was) for was in elsewhere[each.path.name, gist])
    names: dict[PurePosixPath, PurePosixPath] = {}
    for now, then in sorted(votes, key=lambda folders: (-votes[folders], folders)):
        inside = [each.path for each in documents if each.path.is_relative_to(now)]
        if 2 * votes[now, then] > len(inside):
            for path in inside:
                was = then / path.relative_to(now)
                if path not in stored and path not in names and was not in taken:
                    names[path] = was
                    taken.add(was)
    return names


def _gist(pieces: Iterable[str]) -> int:
    return hash(frozenset(" ".join(each.split()) for each in pieces))


def _differing(now: PurePosixPath, then: PurePosixPath) -> Folders:
    """The two folders in which these have the same path."""
    now, then = now.parent, then.parent
    while now.name == then.name and now.parts[1:] and then.parts[1:]:
        now, then = now.parent, then.parent
    return now, then


def send(
    client: Client,
    name: str,
    document: Document,
    subject: str | None,
    metadata: Mapping[str, Any],
    summary: Summary,
) -> None:
    try:
        result = client.remember_document(
            document.text, name=name, subject=subject, metadata={**metadata, **_IMPORTED}
        )
    except InvalidArgumentError as error:
        summary.refuse(document.label, 0, str(error))
        return
    if not (result.added or result.changed or result.removed):
        summary.documents_already_imported += 1
        return
    summary.masked += result.masked
    if result.changed or result.removed or result.unchanged:
        summary.documents_changed += 1
    else:
        summary.documents_stored += 1

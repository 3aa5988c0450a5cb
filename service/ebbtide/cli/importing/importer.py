"""Takes each file to its reader. Notes go out as they are read, and the rest when all is known."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from ebbtide import Client
from ebbtide.cli.importing import conversations, documents, formats, unreadable
from ebbtide.cli.importing.exports import Export
from ebbtide.cli.importing.files import File, Unread
from ebbtide.cli.importing.formats import Format
from ebbtide.cli.importing.note_stream import NoteStream
from ebbtide.cli.importing.notes import FIELDS, NoteMaker, RequestIds
from ebbtide.cli.importing.products.product import Product
from ebbtide.cli.importing.source import CannotContinueError, Row, Source, UnknownFileError
from ebbtide.cli.importing.summary import Summary
from ebbtide.cli.importing.times import TimeReader
from ebbtide.cli.options import scalar
from ebbtide.cli.output import counted, progress_bar, warn
from ebbtide.errors import InvalidArgumentError

_ROWS = {Format.CSV: "a table", Format.TEXT: "a note on each line"}


@dataclass
class Importer:
    client: Client
    maker: NoteMaker
    summary: Summary
    format: Format | None
    encoding: str | None
    batch: str
    name: str | None
    _conversations: list[conversations.Found] = field(default_factory=list)
    _documents: dict[PurePosixPath, documents.Document] = field(default_factory=dict)
    _is_one_file: bool = False

    @property
    def found_nothing(self) -> bool:
        """An empty file is no error, since a log may not have its first line yet."""
        return not (self._is_one_file or self.summary.formats or self.summary.refused)

    def run(self, files: Iterable[File | Unread]) -> Source | None:
        """Gives back a backup unread, since it is loaded in another way."""
        try:
            with progress_bar("Importing") as self._progress:
                for file in files:
                    if isinstance(file, Unread):
                        self._pass_over(file)
                    elif backup := self._take(file):
                        return backup
                self._finish()
                return None
        finally:
            self.summary.close(list(self.maker.metadata_columns))

    def _pass_over(self, unread: Unread) -> None:
        if not unread.label:
            raise InvalidArgumentError(f"The file is {unread.cause}.")
        if unread.is_failure:
            self.summary.refuse(unread.label, 0, f"It is {unread.cause}.")
        else:
            self.summary.skip(unread.label, unread.cause)

    def _take(self, file: File) -> Source | None:
        """What stops one file stops the import only if it is the file that the user named."""
        label = file.place.label
        self._is_one_file = not label
        try:
            if not self.format and (cause := unreadable.by_content(file.name, file.head)):
                self._pass_over(Unread(label, cause))
            elif not formats.is_export(source := Source(file, self.encoding)):
                self._read(file, source)
            elif label:
                self.summary.skip(label, "a backup, which must be imported by itself")
            else:
                return source
        except CannotContinueError as error:
            if not label:
                raise
            if isinstance(error, UnknownFileError):
                self.summary.skip(label, "no known format; --text can name a column of notes")
            else:
                self.summary.refuse(label, error.line, error.problem)
        return None

    def _finish(self) -> None:
        defaults = self.maker.defaults
        subject = defaults.get("subject")
        metadata = {name: scalar(text) for name, text in defaults.items() if name not in FIELDS}
        unused = [name for name in defaults if name in FIELDS and name != "subject"]
        if unused and (self._documents or self._conversations):
            warn(f"Only notes take {', '.join(unused)}; conversations and documents do not.")

        found = list(self._documents.values())
        names = documents.names_for(self.client, found, subject, self.name)
        for done, (name, document) in enumerate(zip(names, found, strict=True)):
            self._progress(description=counted(done, "document"), completed=done, total=len(found))
            documents.send(self.client, name, document, subject, metadata, self.summary)

        sittings = conversations.sittings(self._conversations, self.summary.left_out)
        done, total = 0, sum(len(each.turns) for each in sittings)
        self._progress(description="Storing turns", completed=0, total=total)
        for sent in conversations.send(self.client, sittings, subject, metadata, self.summary):
            done += len(sent.turns)
            self._progress(description=f"{done:,} of {counted(total, 'turn')}", completed=done)

    def _read(self, file: File, source: Source) -> None:
        label = file.place.label
        if not source.first_line:
            if label:
                self.summary.skip(label, "empty")
            return
        self._progress(description="Reading", completed=0, total=source.size)
        text_column = self.maker.columns.get("text", [None])[0]
        format = self.format or formats.format_of(source, text_column)
        is_json = format in (Format.JSON, Format.JSONL)
        found = formats.product_of(source, text_column or "text") if is_json else None
        if file.place.path in self._documents:
            self.summary.skip(label, "a second document with the same path")
        elif format is Format.DOCUMENT:
            self._documents[file.place.path] = documents.read(file, source)
            self.summary.formats["a document"] += 1
        elif isinstance(found, Product):
            self._read_export(label, source, found)
        # A column that the user names may be missing from any number of rows.
        elif found and (label or not text_column):
            raise UnknownFileError(
                1,
                f"This JSON is of no known format, and has no text in {found:.300}. "
                "Name the field that holds the text with --text COLUMN.",
            )
        else:
            request_ids = RequestIds(source.name, self.batch)
            stream = NoteStream(label, self.maker, request_ids.next_for, self.summary)
            rows = formats.read_rows(source, format, text_column or "text")
            done = 0
            for done in stream.send(self.client, rows):
                self._progress(description=counted(done, "note"), completed=source.position)
            if done:
                self.summary.formats[_ROWS.get(format, "JSON notes")] += 1

    def _read_export(self, label: str, source: Source, product: Product) -> None:
        self.summary.formats[product.title] += 1
        export = Export(label, product, self.summary)
        try:
            for _ in export.read(source, replace(self.maker.times, format=None)):
                self._progress(completed=source.position)
        finally:
            self._conversations += export.conversations
        if rows := export.rows():
            self._store_notes(label, product, rows)

    def _store_notes(self, label: str, product: Product, rows: list[Row]) -> None:
        request_ids = RequestIds(product.key, self.batch)

        def request_id(note: Mapping[str, Any]) -> str:
            """The product may date or label the same memory anew."""
            return request_ids.next_for({x: note.get(x) for x in ("text", "subject", "thread")})

        maker = replace(self.maker, columns={}, ignored=(), times=TimeReader())
        for done in NoteStream(label, maker, request_id, self.summary).send(self.client, rows):
            self._progress(description=counted(done, "note"), completed=done, total=len(rows))
